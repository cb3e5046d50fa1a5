#include "parser/wall/suspicion.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/job/identity.h"
#include "common/core/job/login.h"
#include "common/core/refresh/look.h"
#include "common/core/refresh/refresh_state.h"
#include "parser/duplicates/digests.h"
#include "parser/login/steps.h"
#include "parser/pdf/pdf.h"
#include "parser/wall/challenge.h"
#include "parser/wall/notice.h"

enum {
    LONGEST_QUOTE = 80,
    MOST_WALL_BYTES = 1 << 20
};

static bool is_denial(int64_t status)
{
    return status == 401 || status == 403;
}

/* Only a job that can wait, and can be sent again, is held back. */
static bool may_be_held(const struct job *job)
{
    return job_is_get(job) && !(job->flags & (JOB_LOGIN | JOB_LEAF)) && !job->spec.reply_to &&
           !job_skips_probe_wait(job) && identity_is_crawl(job);
}

static bool is_login_page(const struct settings *settings, const struct url *url)
{
    struct url named = {0};
    char *href = json_text_dup(json_text_get(
        str_of(settings->login), login_is_form(str_of(settings->login)) ? "page" : "url"));
    bool is_it = href && url_parse(&named, str_of(href), NULL) &&
                 str_equal(url_path(&named), url_path(url)) && url_path(url).len > 1;
    url_clear(&named);
    free(href);
    return is_it;
}

/* An application's script sends its reader to the login, where a server would redirect. */
static bool leads_away(const struct page *page)
{
    return page->redirects || (page->forwards && page->body.is_dom);
}

static bool looks_logged_out(const struct page *page, const struct stage_job *stage_job)
{
    return is_denial(record_get_int(&stage_job->record, RECORD_STATUS)) ||
           (leads_away(page) && (is_login_page(page->settings, &page->location) ||
                                 (login_is_asked_for_by(&page->location) &&
                                  !login_is_asked_for_by(&stage_job->job.url)))) ||
           (stage_job->values.level == LOOK_PLAIN &&
            str_contains_nocase(page->body.bytes, "type=\"password\""));
}

static bool asks_for_login(const struct page *page, const struct stage_job *stage_job)
{
    return page->settings->login && looks_logged_out(page, stage_job) &&
           !is_login_page(page->settings, &stage_job->job.url);
}

/* A wall's redirect often carries the way back, which differs for each page. */
static void note_redirect(struct stage_finding *finding, const struct url *to,
                          const struct url *from, int64_t status)
{
    struct buf query = {0};
    url_add_decoded(&query, url_query(to));
    char *path = str_dup(url_path(from));
    bool is_for_good = (status == 301 || status == 308) && !strstr(buf_text(&query), path);
    bool has_same_path = str_equal(url_path(to), url_path(from));
    struct str place =
        is_for_good || has_same_path ? url_href(to) : str_head(url_href(to), to->path_end);
    snprintf(finding->sign, sizeof finding->sign, "to %" PRIx64, XXH3_64bits(place.ptr, place.len));
    error_set(&finding->detail, "redirect to %.*s",
              STR_ARG(str_head(place, 2 * (size_t)LONGEST_QUOTE)));
    buf_clear(&query);
    free(path);
}

static uint64_t digest_values(const struct record *record)
{
    static const enum record_key KEYS[] = {RECORD_TITLE, RECORD_FIELDS, RECORD_ITEMS};
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        struct str value = record_get(record, KEYS[i]);
        sum = XXH3_64bits_withSeed(value.ptr, value.len, sum);
    }
    return sum;
}

static void note_one_page(struct stage_finding *finding, struct str title)
{
    error_set(&finding->detail, "are all one page%s%.*s%s", title.len ? ", \"" : "",
              STR_ARG(str_head(title, LONGEST_QUOTE)), title.len ? "\"" : "");
}

/* For a page that has never been good, and so has no look to depart from. */
static void note_stop_page(struct stage_finding *finding, struct page *page,
                           const struct stage_job *stage_job)
{
    snprintf(finding->sign, sizeof finding->sign, "same %" PRIx64,
             digests_of_wording(page, stage_job));
    note_one_page(finding, record_get(&stage_job->record, RECORD_TITLE));
}

/* A wall's page may hold a token, so a new title is compared without the body. Most changes of a
 * page leave its title, size and fields in place, and are believed at once. */
static void note_other_page(struct stage_finding *finding, const struct page *page,
                            const struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    struct str title = record_get(record, RECORD_TITLE);
    struct refresh_state state;
    refresh_state_read(&state, record);
    int64_t content = state.content_digest;
    refresh_state_clear(&state);
    int64_t was = stage_job->job.look;
    int64_t is = look_of(record, content, 0);
    bool is_bare = page->is_extracted ? page->extracted.empty.len > 0 : !title.len;
    if (look_has_other_title(was, is)) {
        snprintf(finding->sign, sizeof finding->sign, "same %" PRIx64, digest_values(record));
    } else if (look_has_other_content(was, is) && (is_bare || look_has_other_size(was, is))) {
        snprintf(finding->sign, sizeof finding->sign, "weak %" PRIx64 " %" PRIx64,
                 digest_values(record), content);
    }
    if (*finding->sign) {
        note_one_page(finding, title);
    }
}

static void note_sign(struct stage_finding *finding, const char *sign)
{
    snprintf(finding->sign, sizeof finding->sign, "%s", sign);
}

static bool is_new_challenge(const struct page *page, const struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    int64_t status = record_get_int(record, RECORD_STATUS);
    int64_t was = stage_job->job.look;
    if (stage_job->is_complete || status / 100 == 3 || status == 404 || status == 410 ||
        !challenge_is(page, record_get(record, RECORD_TITLE))) {
        return false;
    }
    int64_t is = look_of(record, 0, 0);
    return !was || status / 100 != 2 || look_has_other_title(was, is) ||
           look_has_other_size(was, is);
}

/* `is_doubtful`: the page should not be gone, empty or a redirect. */
static void find_sign(struct stage_finding *finding, struct page *page,
                      const struct stage_job *stage_job, bool is_doubtful)
{
    const struct record *record = &stage_job->record;
    const struct job *job = &stage_job->job;
    int64_t status = record_get_int(record, RECORD_STATUS);
    bool is_blank =
        job->look ? look_level(job->look) >= LOOK_VALUES && stage_job->values.level < LOOK_VALUES
                  : is_doubtful && stage_job->values.level == LOOK_PLAIN;
    if (is_new_challenge(page, stage_job)) {
        note_sign(finding, "challenge");
        error_set(&finding->detail, "answer with a challenge, \"%.*s\"",
                  STR_ARG(str_head(record_get(record, RECORD_TITLE), LONGEST_QUOTE)));
    } else if (status == 403 || (status == 404 && record_get_int(record, RECORD_ROUND) == 1) ||
               (is_doubtful && (status == 401 || status == 404 || status == 410))) {
        note_sign(finding, is_denial(status) ? "denied" : "gone");
        error_set(&finding->detail, "answer %d", (int)status);
    } else if (is_doubtful && (page->redirects || (leads_away(page) && finding->asks_for_login))) {
        note_redirect(finding, &page->location, &job->url, status);
    } else if (status / 100 == 2 && is_blank) {
        note_sign(finding, "blank");
        error_set(&finding->detail, "have none of their fields");
    } else if (pdf_is(page->body.bytes, page->body.content_type)) {
        return; /* no wall answers with a PDF */
    } else if (job->look && status != 304 && !stage_job->is_complete) {
        note_other_page(finding, page, stage_job);
    } else if (status == 200 && stage_job->values.level < LOOK_VALUES && challenge_may_be(page)) {
        note_stop_page(finding, page, stage_job);
    }
}

/* A site may move or retitle all its pages, which must not double a round. So a move for good, and
 * a new title on a page of the old size, take no second answer. */
static bool may_be_stray(const struct stage_finding *finding, const struct stage_job *stage_job)
{
    int64_t was = stage_job->job.look;
    int64_t status = record_get_int(&stage_job->record, RECORD_STATUS);
    return was && status != 301 && status != 308 &&
           (!str_starts(str_of(finding->sign), "same") ||
            look_has_other_size(was, look_of(&stage_job->record, 0, 0)));
}

/* Such a file is no wall's page, and must not be downloaded twice for having changed. */
static bool is_plainly_a_file(const struct page *page, const struct stage_job *stage_job)
{
    int64_t bytes = record_get_int(&stage_job->record, RECORD_BYTES);
    return stage_job->files && !notice_replaces_file(page, stage_job) &&
           (bytes > MOST_WALL_BYTES ||
            (bytes && (page->body.kind == MEDIA_BINARY || page->body.kind == MEDIA_GZIP)));
}

static struct stage_finding judge_answer(struct page *page, const struct stage_job *stage_job,
                                         bool is_watching)
{
    const struct job *job = &stage_job->job;
    const struct record *record = &stage_job->record;
    struct stage_finding finding = {.level = look_level(job->look)};
    if (record_get(record, RECORD_ERROR).ptr || !page->head.ptr ||
        !(job->flags & JOB_CHECK || may_be_held(job))) {
        return finding;
    }
    int64_t status = record_get_int(record, RECORD_STATUS);
    if (is_plainly_a_file(page, stage_job)) {
        finding.is_good = true;
        return finding;
    }
    finding.asks_for_login = asks_for_login(page, stage_job);
    find_sign(&finding, page, stage_job, job->look || finding.asks_for_login);
    if (look_has_trait(job->look, LOOK_FULL) && page->is_extracted && page->extracted.empty.len &&
        login_steps_miss_expected(page, job)) {
        note_sign(&finding, "guest");
        error_set(&finding.detail, "lack fields, and what the login expects");
        finding.asks_for_login = true;
    }
    finding.may_be_stray = *finding.sign && may_be_stray(&finding, stage_job);
    finding.is_good = !*finding.sign && (status / 100 == 2 || status == 304);
    if (!*finding.sign && !job->look && is_watching && record_get_int(record, RECORD_ROUND) > 1 &&
        !(job->flags & JOB_CHECK)) {
        find_sign(&finding, page, stage_job, true);
        finding.is_aside = true;
    }
    return finding;
}

/* Many a sound page asks for data that its login does not open. So denied data calls for a new
 * login, but is no sign of a wall. */
struct stage_finding suspicion_judge(struct page *page, const struct stage_job *stage_job,
                                     bool is_watching)
{
    const struct job *job = &stage_job->job;
    struct stage_finding finding = judge_answer(page, stage_job, is_watching);
    if (stage_job->rendering.is_denied && page->settings->login && may_be_held(job) &&
        !(job->flags & JOB_CHECK)) {
        finding.asks_for_login = true;
        if (!*finding.sign) {
            note_sign(&finding, "weak denied");
            error_set(&finding.detail, "are denied their data");
            finding.is_aside = true;
        }
    }
    return finding;
}

void suspicion_fail_refusal(const struct page *page, struct stage_job *stage_job, bool was_suspect)
{
    struct record *record = &stage_job->record;
    int status = (int)record_get_int(record, RECORD_STATUS);
    struct error detail;
    if (record_get(record, RECORD_ERROR).ptr || !page->head.ptr) {
        return;
    }
    if (is_denial(status) && stage_job->job.look) {
        error_set(&detail, "the server answered %d", status);
        stage_job_fail(stage_job, "failed", "http_status", detail.text);
    } else if (!is_denial(status) && was_suspect && is_new_challenge(page, stage_job)) {
        stage_job->job.flags |= JOB_MISSED;
        stage_job_fail(stage_job, "failed", "blocked", "the server answered with a challenge");
    } else if (notice_replaces_page(page, stage_job)) {
        stage_job->job.flags |= JOB_MISSED;
        stage_job_fail(stage_job, "failed", "blocked",
                       "the server answered 200 with an error message, or with nothing");
    } else if (notice_replaces_file(page, stage_job)) {
        /* Many an application answers so for an asset that it has dropped, and always will. */
        bool is_wanted = stage_job->files || stage_job->job.flags & JOB_DOWNLOAD;
        stage_job->job.flags |= is_wanted ? JOB_MISSED : 0;
        stage_job_fail(stage_job, "failed", is_wanted ? "blocked" : "file",
                       "the server answered with a page or a message in place of the file");
    } else {
        return;
    }
    refresh_state_note(stage_job, page->settings, STR_NONE, STR_NONE);
}
