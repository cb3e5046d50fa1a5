#include "cli/commands.h"
#include "cli/input/user_settings.h"
#include "common/export/export.h"
#include "common/io/file.h"
#include "common/io/log.h"
#include "parser/page/pipeline.h"
#include "parser/pdf/pdf.h"

static const struct flag FLAGS[] = {
    {"url", 0, "URL", "the address that the file came from", false},
    {"content-type", 0, "TYPE", "its Content-Type header, if it had one", false},
    {0},
};

static bool read_job(struct job *job, const struct flags *flags, struct error *err)
{
    if (!flags_get(flags, "url")) {
        return error_set(err, "say with --url where the file came from; its links depend on it");
    }
    if (!url_parse_seed(&job->url, str_of(flags_get(flags, "url")), err)) {
        return error_wrap(err, "--url");
    }
    url_drop_userinfo(&job->url);
    job_take_root(job);
    return true;
}

/* The Content-Type that a server would most likely send. It is absent for sitemaps and other
 * kinds, which the pipeline recognises by their content. */
static struct str type_of(const struct flags *flags, struct str bytes)
{
    if (flags_get(flags, "content-type")) {
        return str_of(flags_get(flags, "content-type"));
    }
    if (pdf_is(bytes, STR_NONE)) {
        return STR("application/pdf");
    }
    enum media_kind kind = media_classify(STR_NONE, bytes);
    struct str start = str_trim(str_head(bytes, MEDIA_SNIFF_BYTES));
    if (kind == MEDIA_JSON ||
        (kind == MEDIA_TEXT && (str_starts(start, "{") || str_starts(start, "[")))) {
        return STR("application/json");
    }
    return kind == MEDIA_HTML || (kind == MEDIA_TEXT && !str_starts_nocase(start, "http"))
               ? STR("text/html")
               : STR_NONE;
}

static void print_record(struct pipeline *pipeline, struct stage_job *stage_job,
                         struct str content_type, struct str bytes)
{
    struct record *record = &stage_job->record;
    stage_job_begin_record(&stage_job->job, 1, record);
    stage_job_fail(stage_job, "fetched", NULL, NULL);
    record_set_int(record, RECORD_STATUS, 200);
    record_set_bool(record, RECORD_TRUNCATED, false);
    struct str capture = pipeline_capture_body(pipeline, stage_job, content_type, bytes);
    pipeline_run(pipeline, stage_job, capture);
    body_keep(&pipeline->page.body, stage_job, capture, record->kept, false);
    export_print_record(record);
    if (pipeline->page.lacks_content) {
        log_info(PAGE_LACKS_CONTENT);
    }
    if (record_get(record, RECORD_ERROR_DETAIL).ptr) {
        log_info("%s", record_get(record, RECORD_ERROR_DETAIL).ptr);
    }
}

static int run(const struct flags *flags)
{
    struct pipeline pipeline = {0};
    struct stage_job stage_job;
    struct buf bytes = {0};
    struct error err;
    stage_job_init(&stage_job);
    struct settings *settings =
        read_job(&stage_job.job, flags, &err)
            ? user_settings_for_page(flags, &stage_job.job.url, "links", &err)
            : NULL;
    bool ok = settings && pipeline_configure(&pipeline, settings, &err) &&
              file_read(flags->operands[0], SETTINGS_LARGEST_BODY, &bytes, &err);
    if (ok) {
        print_record(&pipeline, &stage_job, type_of(flags, buf_str(&bytes)), buf_str(&bytes));
    }
    pipeline_clear(&pipeline);
    settings_release(settings);
    stage_job_clear(&stage_job);
    buf_clear(&bytes);
    return ok ? EXIT_DONE : exit_usage(&err);
}

const struct subcommand COMMAND_PARSE = {
    "parse",
    "print the record that a saved page would make",
    {
        .synopsis = "trawl parse FILE --url URL [--content-type TYPE] [OPTION...]",
        .summary =
            "Reads FILE, or stdin for -, as the parser would. Its links are listed before scope\n"
            "and strip-params apply.",
        .tables = {FLAGS, USER_SETTINGS_FLAGS},
        .takes_settings = true,
        .least_operands = 1,
        .most_operands = 1,
    },
    run,
};
