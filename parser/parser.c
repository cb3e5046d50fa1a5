#include "parser/parser.h"

#include <libxml/parser.h>

#include "common/core/refresh/refresh_state.h"
#include "common/io/service.h"
#include "common/queue/stage/stage.h"
#include "parser/links/follow.h"
#include "parser/login/steps.h"
#include "parser/page/file_body.h"
#include "parser/render/chooser.h"
#include "parser/wall/suspicion.h"

/* Past any of these a batch is finished in parts, so that no one script holds Redis up. */
enum {
    BATCH_SIZE = 256,
    MOST_LINKS = 2000,
    MOST_BYTES = 16 << 20,
    MOST_MS = 250
};

struct parser {
    struct pipeline pipeline;
    struct chooser chooser;
    struct follower follower;
    struct buf capture, file_body;
    bool is_configured;
    uint64_t cache_epoch;
};

static void parse(struct parser *parser, struct stage_batch *batch, struct claimed_job *job)
{
    struct job hop;
    struct page *page = &parser->pipeline.page;
    struct chooser *chooser = &parser->chooser;
    if (job->stage_job.files) {
        file_body_read(&parser->file_body, &job->stage_job, job->capture, batch->settings);
    }
    chooser_read(chooser, &parser->pipeline, &job->stage_job, job->capture);
    if (job->stage_job.job.flags & JOB_RESOURCE) {
        stage_finish_parse(batch, STR_NONE, NULL);
        return;
    }
    if (chooser->wants_rendering && !job->entry.is_past_render &&
        job->entry.verdict == STAGE_UNJUDGED) {
        stage_pass_to_renderers(batch, buf_str(&chooser->kind), chooser->is_sample);
        return;
    }
    if (chooser->is_compared) {
        stage_report_comparison(batch, buf_str(&chooser->kind), chooser->has_gained);
    }
    if (job->entry.verdict == STAGE_UNJUDGED) {
        struct stage_finding finding = suspicion_judge(page, &job->stage_job, batch->is_watching);
        if (stage_withdraw_suspect(batch, &finding)) {
            return;
        }
    }
    if (job->entry.verdict != STAGE_ACCEPTED) {
        suspicion_fail_refusal(page, &job->stage_job, job->entry.verdict == STAGE_BELIEVED);
    }
    bool redirects = job->stage_job.job.flags & JOB_LOGIN && !page->redirects
                         ? login_steps_take(page, &job->stage_job, &hop)
                         : follow_page(&parser->follower, batch, &job->stage_job, page, &hop);
    stage_finish_parse(batch, buf_str(&page->tallies), redirects ? &hop : NULL);
    if (redirects) {
        job_clear(&hop);
    }
}

static bool configure(struct parser *parser, const struct stage_batch *batch, struct error *err)
{
    if (parser->is_configured && parser->cache_epoch == batch->cache_epoch) {
        parser->pipeline.page.settings = batch->settings;
        return true;
    }
    seen_cache_clear(&parser->follower.seen);
    parser->cache_epoch = batch->cache_epoch;
    parser->is_configured = pipeline_configure(&parser->pipeline, batch->settings, err);
    return parser->is_configured;
}

static bool work(void *context, struct stage_batch *batch, struct error *err)
{
    struct parser *parser = context;
    for (struct str rest = buf_str(&batch->full_sites); rest.len;) {
        follower_note_full(&parser->follower, str_cut(&rest, '\n'));
    }
    chooser_note_kinds(&parser->chooser, buf_str(&batch->render_kinds));
    buf_clear(&batch->render_kinds);
    if (batch->is_fatal) {
        stage_job_fail(&batch->jobs[0].stage_job, "failed", "crashed",
                       "every parser that took it died");
        refresh_state_note(&batch->jobs[0].stage_job, batch->settings, STR_NONE, STR_NONE);
        if (!stage_withdraw_suspect(batch, &(struct stage_finding){0})) {
            stage_finish_parse(batch, STR_NONE, NULL);
        }
        return true;
    }
    if (!configure(parser, batch, err)) {
        return false;
    }
    int64_t until_ms = service_now_ms() + MOST_MS;
    do {
        if (stage_read_capture(batch, &parser->capture)) {
            parse(parser, batch, &batch->jobs[batch->finished]);
        }
        buf_clear(&parser->file_body);
    } while (batch->finished < batch->count && batch->links < MOST_LINKS &&
             batch->steps.bytes.len + batch->made.len < MOST_BYTES && service_now_ms() < until_ms);
    follow_tally(&parser->follower, batch);
    stage_report_pages(batch);
    return true;
}

int parser_run(const struct endpoint *endpoint)
{
    struct parser parser = {0};
    xmlInitParser();
    int code =
        stage_run(STAGE_PARSE, endpoint,
                  (struct stage_hooks){.work = work, .context = &parser, .batch_size = BATCH_SIZE});
    pipeline_clear(&parser.pipeline);
    buf_clear(&parser.capture);
    chooser_clear(&parser.chooser);
    follower_clear(&parser.follower);
    return code;
}
