#include <inttypes.h>

#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/input/settings_check.h"
#include "cli/input/user_settings.h"
#include "cli/local/reparsing.h"
#include "common/export/export.h"
#include "common/io/log.h"
#include "parser/page/reparse.h"

static const struct flag FLAGS[] = {
    {"output", 'o', "FILE", "then write FILE.jsonl, .csv, .xlsx or .xml, or DIR/", false},
    {0},
};

static bool find_body(void *context, const struct record *stored, int64_t cursor)
{
    (void)cursor;
    *(bool *)context = reparse_has_body(stored);
    return !*(bool *)context;
}

/* A crawl's own settings change too, so that its later pages match. */
static int open_settings(struct settings **settings, const struct flags *flags)
{
    struct crawl_handle crawl = {0};
    struct error err;
    json_t *edits = user_settings_gather(flags, NULL, &err);
    int code = edits && setting_edits_bind(edits, NULL, &err) ? EXIT_DONE : exit_usage(&err);
    if (code == EXIT_DONE && (flags_get(flags, "dir") || flags_get(flags, "redis"))) {
        code = crawl_handle_open(&crawl, flags, CRAWL_HANDLE_WRITE);
        setting_edits_keep_also(edits, crawl.settings, "body");
        code =
            code == EXIT_DONE ? user_settings_commit(&crawl.control, edits, &crawl.settings) : code;
    } else if (code == EXIT_DONE) {
        crawl.settings = settings_check_alone(edits, &err);
        code = crawl.settings ? code : exit_usage(&err);
    }
    *settings = crawl.settings ? settings_retain(crawl.settings) : NULL;
    json_decref(edits);
    return crawl_handle_close(&crawl, code);
}

static int check_bodies(const struct flags *flags)
{
    struct store *store;
    struct error err;
    bool has_bodies = false;
    int code = crawl_handle_open_store(flags, STORE_READ, &store);
    if (code == EXIT_DONE &&
        !store_read(store, &(struct store_filter){.status = "2xx"}, find_body, &has_bodies, &err)) {
        code = exit_failed(&err);
    } else if (code == EXIT_DONE && !has_bodies) {
        log_error("%s holds no bodies; crawl with --keep body first", store_name(store));
        code = EXIT_FAILED;
    }
    store_close(store);
    return code;
}

static int reparse(struct store *store, struct settings *settings,
                   const struct export_request *output)
{
    struct reparsing_counts counts;
    struct error err;
    int64_t written;
    if (!reparsing_run(store, settings, &counts, &err) ||
        (output->path && !export_write(store, output, &written, &err))) {
        return exit_failed(&err);
    }
    log_report("Parsed %" PRId64 " page%s again.", counts.pages, counts.pages == 1 ? "" : "s");
    if (counts.mended || counts.failed) {
        log_report("Rows mended: %" PRId64 ". Rows that are failed: %" PRId64 ".", counts.mended,
                   counts.failed);
    }
    return EXIT_DONE;
}

static int run(const struct flags *flags)
{
    struct export_request output = {.path = flags_get(flags, "output")};
    struct settings *settings = NULL;
    struct store *store = NULL;
    struct error err;
    int code = !output.path || export_format_of_path(output.path, &output.format, &err)
                   ? check_bodies(flags)
                   : exit_usage(&err);
    code = code == EXIT_DONE ? open_settings(&settings, flags) : code;
    /* Opening to write may migrate the store, so it waits until nothing else can go wrong. */
    code = code == EXIT_DONE ? crawl_handle_open_store(flags, STORE_WRITE, &store) : code;
    code = code == EXIT_DONE ? reparse(store, settings, &output) : code;
    settings_release(settings);
    store_close(store);
    return code;
}

const struct subcommand COMMAND_REPARSE = {
    "reparse",
    "run new fields over the kept bodies, with no request",
    {
        .synopsis = "trawl reparse --dir DIR|--store STORE [--field NAME=SELECTOR...] [OPTION...]",
        .summary =
            "Works out fields, links, metadata, text and Markdown again from the bodies that\n"
            "`keep body` stored. With --dir or --redis, the crawl's settings change too.",
        .tables = {FLAGS, USER_SETTINGS_FLAGS, CRAWL_HANDLE_DIR_FLAGS, CRAWL_HANDLE_STORE_FLAGS,
                   ENDPOINT_FLAGS},
        .takes_settings = true,
    },
    run,
};
