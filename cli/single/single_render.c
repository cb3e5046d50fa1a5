#include "cli/single/single_render.h"

#include "common/core/base/mem.h"
#include "parser/page/pipeline.h"
#include "renderer/page/visit.h"

struct asked {
    STAILQ_ENTRY(asked) link;
    struct stage_job stage_job;
    struct page_request *request; /* NULL once it is abandoned */
};

struct rendering {
    STAILQ_HEAD(, asked) asked;
    uv_loop_t *loop; /* is stopped at the end, or a turn that began with a timer would block */
    struct buf *capture;
    struct error *err;
    bool has_ended, lacks_browser;
};

static void *ask(void *context, struct job *job, const struct settings *settings,
                 struct page_request *request)
{
    struct rendering *rendering = context;
    struct asked *asked = mem_new(sizeof *asked);
    struct buf json = {0};
    (void)settings;
    buf_add_char(&json, '{');
    job_write(job, &json);
    buf_add_char(&json, '}');
    stage_job_init(&asked->stage_job);
    job_read(&asked->stage_job.job, buf_str(&json));
    asked->request = request;
    STAILQ_INSERT_TAIL(&rendering->asked, asked, link);
    buf_clear(&json);
    return asked;
}

static void abandon(void *handle)
{
    ((struct asked *)handle)->request = NULL;
}

/* Takes the request through the steps of a fetcher, a parser and an updater. */
static void answer(struct single_fetch *fetch, struct asked *asked)
{
    struct pipeline pipeline = {.page.settings = fetch->settings};
    struct buf capture = {0};
    struct buf json = {0};
    while (asked->stage_job.job.attempts == 0) {
        single_fetch_run(fetch, &asked->stage_job, &capture);
    }
    pipeline_run(&pipeline, &asked->stage_job, single_fetch_capture(&capture));
    body_keep_resource(&pipeline.page.body, &asked->stage_job, single_fetch_capture(&capture));
    record_write_sparse(&asked->stage_job.record, &json);
    if (asked->request) {
        page_request_answer(asked->request, buf_str(&json));
    }
    pipeline_clear(&pipeline);
    buf_clear(&capture);
    buf_clear(&json);
}

static void on_visited(void *context, struct visit_result *result)
{
    struct rendering *rendering = context;
    buf_clear(rendering->capture);
    *rendering->capture = result->capture;
    result->capture = (struct buf){0};
    rendering->has_ended = true;
    uv_stop(rendering->loop);
}

static void on_browser_start(void *context, const struct error *failure)
{
    struct rendering *rendering = context;
    if (failure) {
        *rendering->err = *failure;
        rendering->lacks_browser = true;
        uv_stop(rendering->loop);
    }
}

bool single_render(struct single_fetch *fetch, struct stage_job *stage_job, struct buf *capture,
                   struct error *err)
{
    struct rendering rendering = {.loop = &fetch->loop, .capture = capture, .err = err};
    STAILQ_INIT(&rendering.asked);
    struct tabs *tabs =
        tabs_new(&fetch->loop, 1, PAGE_SCRIPT, (struct tabs_hooks){on_browser_start, &rendering});
    struct visit_plan plan = {
        stage_job,
        buf_str(capture),
        fetch->settings,
        buf_str(&fetch->cookies),
        {ask, abandon, &rendering},
    };
    struct visit *visit = visit_start(&fetch->loop, tabs, &plan, on_visited, &rendering);
    while (!(rendering.has_ended || rendering.lacks_browser) || !STAILQ_EMPTY(&rendering.asked)) {
        struct asked *asked = STAILQ_FIRST(&rendering.asked);
        if (!asked) {
            uv_run(&fetch->loop, UV_RUN_ONCE);
            continue;
        }
        if (asked->request) {
            answer(fetch, asked);
        }
        STAILQ_REMOVE_HEAD(&rendering.asked, link);
        stage_job_clear(&asked->stage_job);
        free(asked);
    }
    if (!rendering.has_ended) {
        visit_cancel(visit);
    }
    tabs_free(tabs);
    return rendering.has_ended;
}
