#include "cli/commands.h"
#include "cli/input/cookies_file.h"
#include "cli/input/curl_flags.h"
#include "cli/input/user_settings.h"
#include "cli/single/single_render.h"
#include "common/core/policy/render_mode.h"
#include "common/export/export.h"
#include "common/io/log.h"
#include "parser/render/chooser.h"

static const struct flag FLAGS[] = {
    {"location", 'L', NULL, "follow redirects, and print the last record", false},
    {0},
};

struct getting {
    struct single_fetch fetch;
    struct network network;
    struct settings *settings;
    struct pipeline pipeline;
    struct chooser chooser;
    struct stage_job stage_job;
    struct buf capture;
};

/* False if the page needs a browser, and none can be had. */
static bool read_page(struct getting *get, struct error *err)
{
    struct stage_job *stage_job = &get->stage_job;
    struct record unread = {0};
    int64_t flags = stage_job->job.flags;
    bool ok = true;
    record_copy(&unread, &stage_job->record);
    chooser_read(&get->chooser, &get->pipeline, stage_job, single_fetch_capture(&get->capture));
    if (get->chooser.wants_rendering) {
        record_copy(&stage_job->record, &unread);
        stage_job->job.flags = flags;
        ok = single_render(&get->fetch, stage_job, &get->capture, err);
        chooser_read(&get->chooser, &get->pipeline, stage_job, buf_str(&get->capture));
    }
    body_keep(&get->pipeline.page.body, stage_job, single_fetch_capture(&get->capture),
              stage_job->record.kept, false);
    record_clear(&unread);
    return ok;
}

static int fetch_chain(struct getting *get, bool follows)
{
    const struct record *record = &get->stage_job.record;
    const struct page *page = &get->pipeline.page;
    struct job *job = &get->stage_job.job;
    struct error err;
    /* An attempt is not counted if it was not the job's fault, as when HTTP/2 does not work. */
    while (job->attempts == 0) {
        single_fetch_run(&get->fetch, &get->stage_job, &get->capture);
        if (!read_page(get, &err)) {
            return exit_failed(&err);
        }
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
    if (strstr(buf_text(&page->tallies), "shells:")) {
        log_info("it looks like an empty shell that scripts would fill; --render auto runs them");
    }
    if (page->redirects) {
        log_info("it redirects to %s; -L follows that", page->location.text.ptr);
    }
    if (record_get(record, RECORD_ERROR).ptr) {
        log_error("%s: %s", record_get(record, RECORD_ERROR).ptr,
                  record_get(record, RECORD_ERROR_DETAIL).ptr);
        return EXIT_FAILED;
    }
    if (record_get(record, RECORD_ERROR_DETAIL).ptr) {
        log_info("%s", record_get(record, RECORD_ERROR_DETAIL).ptr);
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
    get->fetch.settings = get->settings;
    render_mode_keep_route(job, str_of(flags->operands[0]), get->settings);
    job_target(job, &target);
    network_allow_host(&get->network, url_host(&target));
    url_clear(&target);
    const char *cookies_file = get->settings->cookies_file;
    return !cookies_file || cookies_file_read(cookies_file, &get->fetch.cookies, err);
}

static int run(const struct flags *flags)
{
    struct getting get = {0};
    struct error err;
    stage_job_init(&get.stage_job);
    uv_loop_t *loop = &get.fetch.loop;
    uv_loop_init(loop);
    get.fetch.http = prepare(&get, flags, &err) ? http_new(loop, &get.network, &err) : NULL;
    int code = get.fetch.http ? fetch_chain(&get, flags_get(flags, "location")) : exit_usage(&err);
    if (get.fetch.http) {
        http_free(get.fetch.http);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    buf_clear(&get.fetch.cookies);
    buf_clear(&get.capture);
    chooser_clear(&get.chooser);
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
