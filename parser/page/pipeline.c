#include "parser/page/pipeline.h"

#include "common/core/http/header.h"
#include "common/core/refresh/item.h"
#include "common/core/refresh/look.h"
#include "common/core/refresh/refresh_state.h"
#include "parser/duplicates/digests.h"
#include "parser/page/indexing.h"
#include "parser/page/lastmods.h"
#include "parser/page/link_notes.h"
#include "parser/page/partial.h"
#include "parser/page/reader.h"
#include "parser/page/requirement.h"

bool pipeline_configure(struct pipeline *pipeline, const struct settings *settings,
                        struct error *err)
{
    return page_configure(&pipeline->page, settings, err);
}

void pipeline_clear(struct pipeline *pipeline)
{
    page_clear(&pipeline->page);
    buf_clear(&pipeline->capture);
}

static int64_t level_of(const struct page *page)
{
    const struct fields_result *found = &page->extracted;
    if (found->tried.len == found->empty.len) {
        return found->tried.len ? LOOK_PLAIN : 0;
    }
    return LOOK_VALUES + (found->empty.len ? 0 : LOOK_FULL) + (found->items.len ? LOOK_ITEMS : 0) +
           (page->body.kind == MEDIA_JSON ? LOOK_JSON : 0);
}

static bool has_empty_array(struct str json)
{
    for (str_cut(&json, '['); json.ptr; str_cut(&json, '[')) {
        if (str_starts(str_trim(json), "]")) {
            return true;
        }
    }
    return false;
}

/* Whether a page that listed items has none, and is neither gone nor the same page with an empty
 * list. An API's later pages may answer 400 for good, once their cursors have expired. */
static bool has_lost_items(const struct page *page, const struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    int64_t status = record_get_int(record, RECORD_STATUS);
    int64_t was = stage_job->job.look;
    if (!look_has_trait(was, LOOK_ITEMS) || record_get(record, RECORD_ITEMS).ptr || status == 304 ||
        status == 404 || status == 410) {
        return false;
    }
    if (status / 100 != 2) {
        return status != 301 && status != 308 &&
               !(look_has_trait(was, LOOK_JSON) && stage_job->job.parent);
    }
    return !page->is_extracted ||
           (page->body.kind == MEDIA_JSON ? !has_empty_array(page->body.bytes)
                                          : look_has_other_title(was, look_of(record, 0, 0)));
}

/* A page that has failed may have listed items too, so it gets keys that have no run. */
static struct stage_job_values values_of(const struct page *page, const struct stage_job *stage_job)
{
    const struct fields_result *found = &page->extracted;
    struct stage_job_values values = {.has_lost_items = has_lost_items(page, stage_job),
                                      .cut_by = partial_cause(page, stage_job)};
    if (page->is_extracted) {
        values.unreadable = found->example.len ? buf_str(&found->example) : STR_NONE;
        values.level = level_of(page);
        values.keys = item_keys_first(buf_str(&found->keys)).ptr ? buf_str(&found->keys) : STR_NONE;
    } else if (page->fields && fields_have_key_for(page->fields, url_href(&stage_job->job.url)) &&
               (values.has_lost_items ||
                record_get_int(&stage_job->record, RECORD_STATUS) / 100 != 2 ||
                record_get(&stage_job->record, RECORD_ERROR).ptr)) {
        values.keys = STR("[]");
    }
    return values;
}

static void note_noindex(struct page *page, struct stage_job *stage_job)
{
    if (stage_job->job.flags & JOB_SIDE_PAGE && page->is_noindex) {
        buf_add_text(&page->tallies, "noindex:pages\n");
    } else if (record_get_int(&stage_job->record, RECORD_STATUS) == 200) {
        stage_job->job.flags &= ~JOB_SIDE_PAGE;
    }
}

/* Notes what a sitemap and a link check need to know of an answer. */
static void note_for_reports(struct page *page, struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    bool is_good_html = record_get_int(record, RECORD_STATUS) / 100 == 2 &&
                        !record_get(record, RECORD_ERROR).ptr && page->body.kind == MEDIA_HTML &&
                        !stage_job->is_sitemap;
    if (is_good_html) {
        indexing_note(page, stage_job);
    }
    if (page->settings->check_links) {
        link_notes_take(page, stage_job, is_good_html);
    }
}

void pipeline_run(struct pipeline *pipeline, struct stage_job *stage_job, struct str capture)
{
    struct page *page = &pipeline->page;
    reader_read(page, stage_job, capture);
    if (stage_job->job.flags & JOB_RESOURCE) {
        return;
    }
    if (capture.ptr) {
        note_for_reports(page, stage_job);
    }
    requirement_check(page, stage_job);
    digests_note(page, stage_job);
    note_noindex(page, stage_job);
    stage_job->values = values_of(page, stage_job);
    if (stage_job->values.cut_by != CUT_BY_NOTHING) {
        record_set_bool(&stage_job->record, RECORD_TRUNCATED, true);
    }
    /* A 304 would not say where a seed forwards to, nor whether the data that a page's scripts
     * load have changed. So such pages keep no validators. */
    bool has_validators =
        (!page->forwards || stage_job->job.parent) && !stage_job_has_rendering(stage_job);
    refresh_state_note(stage_job, page->settings,
                       has_validators ? stage_job_capture(stage_job, capture).head : STR_NONE,
                       capture.ptr ? page->body.bytes : STR_NONE);
    if (stage_job->is_sitemap && page->settings->revisit == REVISIT_ADAPTIVE) {
        lastmods_note(page, stage_job);
    }
}

struct str pipeline_capture_body(struct pipeline *pipeline, struct stage_job *stage_job,
                                 struct str content_type, struct str body)
{
    struct buf *capture = &pipeline->capture;
    buf_truncate(capture, 0);
    if (content_type.ptr) {
        header_add(capture, STR("Content-Type"), content_type);
    }
    stage_job->head_bytes = (int64_t)capture->len;
    buf_add(capture, body);
    return buf_str(capture);
}
