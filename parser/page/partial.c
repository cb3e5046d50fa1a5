#include "parser/page/partial.h"

/* Trawl takes nothing from other bodies, such as an image's, so their ends are not missed. */
static bool uses_body(const struct page *page, const struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    return stage_job->is_sitemap || record->kept & RECORD_BIT(RECORD_BODY) || page->is_extracted ||
           record_get(record, RECORD_TEXT).ptr || record_get(record, RECORD_MARKDOWN).ptr ||
           (page->body.kind == MEDIA_HTML && !(stage_job->job.flags & JOB_LEAF));
}

static bool wants_more_links(const struct job *job, const struct settings *settings)
{
    return job_follows_links(job, settings->follow) && !(job->flags & JOB_LEAF) &&
           (settings->max_depth == SETTING_NONE || job->depth < settings->max_depth);
}

enum stage_job_cut partial_cause(const struct page *page, const struct stage_job *stage_job)
{
    const struct record *record = &stage_job->record;
    const struct job *job = &stage_job->job;
    /* A page that scrolls without end has no whole. A caller sees `truncated` in the reply. */
    bool is_cut =
        str_is(record_get(record, RECORD_TRUNCATED), "true") && !stage_job->rendering.is_partial;
    if (!(is_cut || page->links.dropped) || record_get_int(record, RECORD_STATUS) / 100 != 2 ||
        record_get(record, RECORD_ERROR).ptr || job->spec.reply_to || !uses_body(page, stage_job)) {
        return CUT_BY_NOTHING;
    }
    int64_t max_body = settings_for_url(page->settings, &job->url)->max_body;
    if (is_cut && !stage_job->is_sitemap &&
        (stage_job->is_cut || page->body.result == CODING_TRUNCATED)) {
        return max_body < SETTINGS_USUAL_BODY     ? CUT_BY_NOTHING
               : max_body < SETTINGS_LARGEST_BODY ? CUT_BY_MAX_BODY
                                                  : CUT_BY_FIXED_LIMIT;
    }
    return is_cut || wants_more_links(job, page->settings) ? CUT_BY_FIXED_LIMIT : CUT_BY_NOTHING;
}
