#include "cli/single/single_fetch.h"

#include "common/io/service.h"
#include "fetcher/attempt/attempt.h"

struct fetching {
    struct single_fetch *fetch;
    struct attempt attempt;
    struct buf *capture;
    bool has_result;
};

static void on_result(void *context, struct result *result)
{
    struct fetching *fetching = context;
    struct buf *cookies = &fetching->fetch->cookies;
    fetching->attempt.ended_ms = service_wall_ms();
    attempt_conclude(&fetching->attempt, result);
    buf_add(fetching->capture, buf_str(&result->capture));
    /* A page's requests have the cookies that the browser gives them. */
    if (result->set_cookies && !(fetching->attempt.stage_job->job.flags & JOB_RESOURCE)) {
        buf_truncate(cookies, 0);
        for (const struct curl_slist *cookie = result->cookies; cookie; cookie = cookie->next) {
            buf_printf(cookies, "%s\n", cookie->data);
        }
    }
    fetching->has_result = true;
}

void single_fetch_run(struct single_fetch *fetch, struct stage_job *stage_job, struct buf *capture)
{
    struct job job = stage_job->job;
    struct request request;
    job_init(&stage_job->job);
    stage_job_clear(stage_job);
    stage_job->job = job;
    request_make(&request, &stage_job->job, fetch->settings, 0);
    request_add_cookies(&request, job.flags & JOB_RESOURCE ? STR_NONE : buf_str(&fetch->cookies));
    struct fetching fetching = {
        .fetch = fetch,
        .attempt = {.stage_job = stage_job,
                    .request = &request,
                    .settings = fetch->settings,
                    .round = 1,
                    .began_ms = service_wall_ms()},
        .capture = capture,
    };
    buf_truncate(capture, 0);
    uv_update_time(&fetch->loop);
    http_start(fetch->http, &request,
               (struct transfer_hooks){.on_result = on_result, .context = &fetching});
    while (!fetching.has_result) {
        uv_run(&fetch->loop, UV_RUN_ONCE);
    }
    request_clear(&request);
}

struct str single_fetch_capture(const struct buf *capture)
{
    return capture->len ? buf_str(capture) : STR_NONE;
}
