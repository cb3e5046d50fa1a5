#include "parser/page/requirement.h"

#include "common/core/base/mem.h"
#include "common/core/job/identity.h"
#include "common/core/job/login.h"

static size_t count_tallies(const struct page *page, const char *group, const char *name)
{
    size_t count = 0;
    for (struct str rest = buf_str(&page->tallies); rest.len;) {
        struct str line = str_cut(&rest, '\n');
        count += str_starts(line, group) && str_is(str_skip(line, strlen(group)), name);
    }
    return count;
}

bool requirement_is_met(const struct page *page, const char *name)
{
    return count_tallies(page, "field:", name) > count_tallies(page, "empty:", name);
}

static bool is_covered(const struct page *page, const struct stage_job *stage_job)
{
    struct str url = url_href(&stage_job->job.url);
    return page->fields &&
           (fields_apply_to(page->fields, url, false) || fields_apply_to(page->fields, url, true));
}

/* Whether an answer that yields no fields at all has taken the place of a page that should have
 * them. A page that is gone, or has moved for good, is a real change and does not count. */
static bool is_turned_away(const struct page *page, const struct stage_job *stage_job)
{
    int64_t status = record_get_int(&stage_job->record, RECORD_STATUS);
    bool is_plausible =
        status == 304 || status == 404 || status == 410 || status == 301 || status == 308;
    if ((page->is_extracted && page->extracted.tried.len) || !is_covered(page, stage_job)) {
        return false;
    }
    return status == 401 || status == 403 ||
           (page->redirects && login_is_asked_for_by(&page->location)) ||
           (stage_job->job.flags & JOB_HAD_FIELDS && !is_plausible);
}

static void fail(struct page *page, struct stage_job *stage_job, const char *name)
{
    int status = (int)record_get_int(&stage_job->record, RECORD_STATUS);
    char *detail = status / 100 == 2 ? mem_printf("no %s", name)
                                     : mem_printf("no %s: the server answered %d", name, status);
    stage_job_fail(stage_job, "failed", "missing_field", detail);
    stage_job->is_complete = page->redirects = false;
    free(detail);
}

void requirement_check(struct page *page, struct stage_job *stage_job)
{
    const json_t *required = page->settings->required;
    bool is_as_stored = record_get_int(&stage_job->record, RECORD_STATUS) == 304 &&
                        stage_job->job.flags & JOB_HAD_FIELDS;
    if (stage_job->job.flags & JOB_LOGIN || identity_is_private(&stage_job->job) ||
        record_get(&stage_job->record, RECORD_ERROR).ptr) {
        return;
    }
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        size_t tried = count_tallies(page, "field:", name);
        if ((tried && !requirement_is_met(page, name)) || is_turned_away(page, stage_job)) {
            fail(page, stage_job, name);
            return;
        }
        stage_job->is_complete |= tried > 0 || is_as_stored;
    }
}
