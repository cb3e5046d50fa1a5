#include "parser/render/chooser.h"

#include <inttypes.h>
#include <xxhash.h>

#include "common/core/policy/render_mode.h"
#include "common/core/refresh/look.h"
#include "common/io/log.h"
#include "parser/render/shell.h"
#include "parser/wall/challenge.h"

enum {
    SAMPLE_EVERY = 50,
    MOST_WARNINGS = 3,
    LONGEST_FOLDER = 40
};

void chooser_clear(struct chooser *chooser)
{
    buf_clear(&chooser->kind);
    seen_cache_clear(&chooser->plain_kinds);
    gain_clear(&chooser->gain);
}

void chooser_note_kinds(struct chooser *chooser, struct str lines)
{
    while (lines.len) {
        struct str line = str_cut(&lines, '\n');
        uint64_t digest = XXH3_64bits(line.ptr + 1, line.len - 1);
        if (line.ptr[0] == '-') {
            seen_cache_add(&chooser->plain_kinds, digest);
        } else if (seen_cache_has(&chooser->plain_kinds, digest)) {
            seen_cache_clear(&chooser->plain_kinds);
        }
    }
}

static bool lacks_field(const struct record *record)
{
    return str_is(record_get(record, RECORD_ERROR), "missing_field");
}

static bool is_whole_html(const struct page *page, const struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    return page->head.ptr && page->body.kind == MEDIA_HTML && !stage_job->is_sitemap &&
           !(stage_job->job.flags & JOB_RESOURCE) && !stage_job->is_cut && !stage_job->files &&
           page->body.result != CODING_TRUNCATED && record_get_int(record, RECORD_STATUS) == 200 &&
           (!record_get(record, RECORD_ERROR).ptr || lacks_field(record));
}

/* For whole HTML. A browser might pass a challenge, and Trawl never tries to get around a block. */
static bool may_be_rendered(const struct page *page, const struct stage_job *stage_job)
{
    return (!page->forwards || page->scanner.is_refresh_in_noscript) &&
           !(stage_job->job.flags & (JOB_LOGIN | JOB_LEAF)) && job_is_get(&stage_job->job) &&
           !challenge_is(page, record_get(&stage_job->record, RECORD_TITLE));
}

/* Pages are of one family if they have one first folder and the same scripts, and are alike in what
 * they lack. They are of one kind if they also have the same signs of work for a script. Returns
 * the length of the family's name, with which the kind's begins. */
static size_t write_kind(struct buf *kind, const struct page *page, const struct url *url,
                         bool is_short)
{
    struct str rest = str_skip(url_path(url), 1);
    struct str folder = str_head(str_cut(&rest, '/'), LONGEST_FOLDER);
    buf_add(kind, settings_site(page->settings, url_host(url)));
    buf_add_text(kind, is_short ? " short" : " ");
    buf_add_text(kind, page->is_extracted && page->extracted.empty.len ? "-empty/" : "/");
    for (size_t i = 0; rest.ptr && i < folder.len; i++) {
        if (!ascii_is_digit(folder.ptr[i])) {
            buf_add_char(kind, folder.ptr[i]);
        }
    }
    struct shell_digests digests = shell_digest(page);
    buf_printf(kind, " %" PRIx64, digests.scripts);
    size_t family_len = kind->len;
    buf_printf(kind, " %" PRIx64, digests.signs);
    return family_len;
}

static bool is_plain(const struct chooser *chooser, struct str name)
{
    return seen_cache_has(&chooser->plain_kinds, XXH3_64bits(name.ptr, name.len));
}

/* For the page as it was sent. */
static void choose(struct chooser *chooser, struct page *page, const struct stage_job *stage_job,
                   int64_t mode)
{
    const struct job *job = &stage_job->job;
    if (!is_whole_html(page, stage_job) || !may_be_rendered(page, stage_job)) {
        return;
    }
    enum shell_likeness likeness = mode == RENDER_AUTO ? shell_judge(page) : SHELL_EMPTY;
    if (likeness == SHELL_WITHOUT_SCRIPTS) {
        return;
    }
    chooser->wants_rendering = true;
    if (likeness != SHELL_EMPTY && !job->url.route_len && !(job->flags & JOB_WAS_RENDERED) &&
        !lacks_field(&stage_job->record)) {
        size_t family_len = write_kind(&chooser->kind, page, &job->url, likeness == SHELL_SHORT);
        struct str kind = buf_str(&chooser->kind);
        chooser->is_sample =
            is_plain(chooser, kind) || is_plain(chooser, str_head(kind, family_len));
        chooser->wants_rendering =
            !chooser->is_sample || url_fingerprint(&job->url) % SAMPLE_EVERY == 0;
    }
}

/* A stage job as the fetcher made it, for reading its page more than once. */
struct unread {
    struct record record;
    int64_t flags;
};

static void read_again(struct pipeline *pipeline, struct stage_job *stage_job, struct str capture,
                       const struct unread *unread, bool as_dom)
{
    record_copy(&stage_job->record, &unread->record);
    record_set(&stage_job->record, RECORD_RENDERED, as_dom ? STR("true") : STR_NONE);
    stage_job->job.flags = unread->flags;
    stage_job->is_complete = false;
    pipeline_run(pipeline, stage_job, capture);
}

static void fail(struct pipeline *pipeline, struct stage_job *stage_job, struct str capture,
                 struct unread *unread, const char *detail)
{
    record_copy(&stage_job->record, &unread->record);
    stage_job_fail(stage_job, "failed", "render", detail);
    record_copy(&unread->record, &stage_job->record);
    unread->flags |= JOB_MISSED;
    read_again(pipeline, stage_job, capture, unread, false);
}

/* For the DOM. A sound page may ask for a part that it lacks, such as its reviews. */
static bool is_view_for_not_found(struct page *page, const struct stage_job_rendering *rendering)
{
    bool has_all_fields = page->is_extracted && !page->extracted.empty.len;
    return rendering->absent_status && !page->forwards &&
           (shell_says_not_found(page) ||
            (!rendering->has_data && !has_all_fields && shell_has_no_text(page)));
}

/* A page that gains nothing keeps the record that it has without a browser. It then makes no
 * difference to its row whether it was among those that were compared. */
static void read_rendered(struct chooser *chooser, struct pipeline *pipeline,
                          struct stage_job *stage_job, struct str capture, int64_t mode)
{
    const struct stage_job_rendering *rendering = &stage_job->rendering;
    struct page *page = &pipeline->page;
    struct unread unread = {.flags = stage_job->job.flags};
    const char *failure = rendering->failure;
    bool is_logged_out = rendering->is_denied && page->settings->login;
    record_copy(&unread.record, &stage_job->record);
    if (mode == RENDER_AUTO) {
        pipeline_run(pipeline, stage_job, capture);
        choose(chooser, page, stage_job, mode);
        gain_note_sent(&chooser->gain, page, stage_job);
    }
    if (!failure) {
        read_again(pipeline, stage_job, capture, &unread, true);
        bool lacks_values = rendering->is_denied && page->is_extracted &&
                            page->extracted.empty.len &&
                            look_has_trait(stage_job->job.look, LOOK_FULL);
        failure =
            rendering->doubt && (lacks_values || shell_has_no_text(page)) ? rendering->doubt : NULL;
    }
    if (!failure && is_view_for_not_found(page, rendering)) {
        record_set_int(&unread.record, RECORD_STATUS, rendering->absent_status);
        read_again(pipeline, stage_job, capture, &unread, true);
        buf_truncate(&chooser->kind, 0);
    }
    chooser->is_compared = chooser->kind.len && !failure && !is_logged_out;
    chooser->has_gained =
        chooser->kind.len && !failure && gain_is_found(&chooser->gain, page, stage_job);
    if (failure && !chooser->is_sample) {
        fail(pipeline, stage_job, capture, &unread, failure);
    } else if (chooser->kind.len && !chooser->has_gained) {
        read_again(pipeline, stage_job, capture, &unread, false);
    }
    if (rendering->lacks_data && !failure) {
        buf_add_text(&page->tallies, "withheld:pages\n");
        if (chooser->warnings++ < MOST_WARNINGS) {
            log_warn("%s may lack content: %s", url_href(&stage_job->job.url).ptr,
                     rendering->doubt);
        }
    }
    chooser->wants_rendering = false;
    record_clear(&unread.record);
}

void chooser_read(struct chooser *chooser, struct pipeline *pipeline, struct stage_job *stage_job,
                  struct str capture)
{
    struct page *page = &pipeline->page;
    int64_t mode = render_mode_of(&stage_job->job, page->settings);
    chooser->wants_rendering = chooser->is_sample = chooser->is_compared = false;
    buf_truncate(&chooser->kind, 0);
    if (stage_job_has_rendering(stage_job) && capture.ptr) {
        read_rendered(chooser, pipeline, stage_job, capture, mode);
        return;
    }
    pipeline_run(pipeline, stage_job, capture);
    if (mode != RENDER_OFF) {
        choose(chooser, page, stage_job, mode);
    } else if (is_whole_html(page, stage_job) && shell_is_obvious(page) &&
               may_be_rendered(page, stage_job)) {
        buf_add_text(&page->tallies, "shells:pages\n");
    }
}
