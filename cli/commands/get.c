#include "cli/commands.h"
#include "cli/input/cookies_file.h"
#include "cli/input/curl_flags.h"
#include "cli/input/user_settings.h"
#include "common/export/export.h"
#include "common/io/log.h"
#include "common/io/service.h"
#include "fetcher/attempt/attempt.h"
#include "fetcher/http/http.h"
#include "parser/page/pipeline.h"

static const struct flag FLAGS[] = {
    {"location", 'L', NULL, "follow redirects, and print the last record", false},
    {0},
};

struct getting {
    uv_loop_t loop;
    struct network network;
    struct settings *settings;
    struct pipeline pipeline;
    struct stage_job stage_job;
    struct request request;
    struct buf cookies; /* lines, from one hop to the next */
    int64_t began_ms;
    bool has_result;
};

static void on_result(void *context, struct result *result)
{
    struct getting *get = context;
    struct attempt attempt = {
        .stage_job = &get->stage_job,
        .request = &get->request,
        .settings = get->settings,
        .round = 1,
        .began_ms = get->began_ms,
        .ended_ms = service_wall_ms(),
    };
    attempt_conclude(&attempt, result);
    struct str capture = result->capture.len ? buf_str(&result->capture) : STR_NONE;
    pipeline_run(&get->pipeline, &get->stage_job, capture);
    body_keep(&get->pipeline.page.body, &get->stage_job, capture, get->stage_job.record.kept,
              false);
    buf_truncate(&get->cookies, result->set_cookies ? 0 : get->cookies.len);
    for (const struct curl_slist *cookie = result->cookies; cookie; cookie = cookie->next) {
        buf_printf(&get->cookies, "%s\n", cookie->data);
    }
    get->has_result = true;
}

static void fetch(struct getting *get, struct http *http)
{
    /* The job may have been tried before, and keeps nothing of that but what it holds itself. */
    struct job job = get->stage_job.job;
    job_init(&get->stage_job.job);
    stage_job_clear(&get->stage_job);
    get->stage_job.job = job;
    request_make(&get->request, &get->stage_job.job, get->settings, 0);
    request_add_cookies(&get->request, buf_str(&get->cookies));
    get->began_ms = service_wall_ms();
    get->has_result = false;
    uv_update_time(&get->loop);
    http_start(http, &get->request,
               (struct transfer_hooks){.on_result = on_result, .context = get});
    while (!get->has_result) {
        uv_run(&get->loop, UV_RUN_ONCE);
    }
    request_clear(&get->request);
}

static int fetch_chain(struct getting *get, struct http *http, bool follows)
{
    const struct record *record = &get->stage_job.record;
    const struct page *page = &get->pipeline.page;
    struct job *job = &get->stage_job.job;
    /* An attempt is not counted if it was not the job's fault, as when HTTP/2 does not work. */
    while (job->attempts == 0) {
        fetch(get, http);
        if (follows && page->redirects) {
            struct job hop;
            job_redirect(&hop, job, &page->location, record_get_int(record, RECORD_STATUS));
            job_clear(job);
            *job = hop;
        }
    }
    export_print_record(record);
    if (page->lacks_content) {
        log_info(PAGE_LACKS_CONTENT);
    }
    if (page->redirects) {
        log_info("it redirects to %s; -L follows that", page->location.text.ptr);
    }
    if (record_get(record, RECORD_ERROR).ptr) {
        log_error("%s: %s", record_get(record, RECORD_ERROR).ptr,
                  record_get(record, RECORD_ERROR_DETAIL).ptr);
        return EXIT_FAILED;
    }
    return EXIT_DONE;
}

static bool read_job(struct job *job, const struct flags *flags, struct error *err)
{
    struct buf text = {0};
    bool is_json = flags->operands[0][0] == '{';
    bool ok =
        (is_json || curl_flags_write_job(flags, flags->operands[0], &text, err)) &&
        job_from_push(job, is_json ? str_of(flags->operands[0]) : buf_str(&text), "trawl", 0, err);
    buf_clear(&text);
    return ok;
}

static bool prepare(struct getting *get, const struct flags *flags, struct error *err)
{
    const json_t *typed = json_object_get(flags->settings, "");
    bool chooses = json_object_get(typed, "keep") || json_object_get(typed, "field") ||
                   flags_get(flags, "file");
    struct job *job = &get->stage_job.job;
    struct url target = {0};
    if (!read_job(job, flags, err) || !network_from_flags(&get->network, flags, err)) {
        return false;
    }
    get->settings =
        user_settings_for_page(flags, &job->url, chooses ? NULL : "headers,body,timeline", err);
    if (!get->settings || !pipeline_configure(&get->pipeline, get->settings, err)) {
        return false;
    }
    job_target(job, &target);
    network_allow_host(&get->network, url_host(&target));
    url_clear(&target);
    const char *cookies_file = get->settings->cookies_file;
    return !cookies_file || cookies_file_read(cookies_file, &get->cookies, err);
}

static int run(const struct flags *flags)
{
    struct getting get = {0};
    struct error err;
    stage_job_init(&get.stage_job);
    uv_loop_init(&get.loop);
    struct http *http = prepare(&get, flags, &err) ? http_new(&get.loop, &get.network, &err) : NULL;
    int code = http ? fetch_chain(&get, http, flags_get(flags, "location")) : exit_usage(&err);
    if (http) {
        http_free(http);
    }
    uv_run(&get.loop, UV_RUN_DEFAULT);
    uv_loop_close(&get.loop);
    buf_clear(&get.cookies);
    stage_job_clear(&get.stage_job);
    pipeline_clear(&get.pipeline);
    settings_release(get.settings);
    network_clear(&get.network);
    return code;
}

const struct subcommand COMMAND_GET = {
    "get",
    "make one request, and print its record",
    {
        .synopsis = "trawl get URL|JOB [-X METHOD] [-H HEADER] [-d DATA] [-F PART] [OPTION...]",
        .summary =
            "Makes one attempt, with no Redis and no look at robots.txt. The record has headers,\n"
            "body and timeline, unless --keep, --field or --file says what to keep.",
        .tables = {CURL_FLAGS, FLAGS, USER_SETTINGS_FLAGS, NETWORK_FLAGS},
        .takes_settings = true,
        .least_operands = 1,
        .most_operands = 1,
    },
    run,
};
