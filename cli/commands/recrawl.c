#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/input/user_settings.h"
#include "cli/local/crawl_run.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/refresh/revisit.h"
#include "common/io/log.h"
#include "common/io/service.h"
#include "common/queue/control/round_forecast.h"
#include "fetcher/fetcher.h"
#include "renderer/renderer.h"
#include "updater/updater.h"

enum {
    COUNTING_PATIENCE_MS = 60000,
    COUNTING_LOOK_MS = 100
};

static const struct flag FLAGS[] = {
    {"include", 0, "REGEX", "only the stored URLs that match; repeatable", false},
    {"older-than", 0, "D", "only the pages fetched longer ago than this", false},
    {"due", 0, NULL, "only the pages that `revisit adaptive` would take now", false},
    {"output", 'o', "FILE", "with --dir: FILE.jsonl, .csv, .xlsx or .xml, DIR/ or -", false},
    {"mirror", 0, "DIR", "with --dir: update a copy to browse offline there", false},
    {"changed", 0, NULL, "the output has only what is new, changed or gone", false},
    {"columns", 0, "NAME,...", "the keys and fields that the output has", false},
    {"dir", 0, "DIR", "run the round in the folder of a trawl crawl", true},
    {"max-time", 0, "D", "with --dir: stop after this long, as for Ctrl-C, and exit 4", false},
    {"store", 0, "FILE|URL", "with --dir: the store, if it is not DIR/pages.db", false},
    {"listen", 0, "ADDR:PORT", "with --dir: serve the dashboard there while it runs", false},
    {"token", 0, "TOKEN", "what the dashboard asks for; needed beyond loopback", true},
    {0},
};

/* As revisit_read() takes it, for free(); NULL if it is wrong. */
static char *read_filter(const struct flags *flags, struct error *err)
{
    int64_t older_than_ms = 0;
    const json_t *include = flags_all(flags, "include");
    bool is_due = flags_get(flags, "due");
    if (!flags_number(flags, "older-than", units_parse_duration, &older_than_ms, err)) {
        return NULL;
    }
    if (flags_get(flags, "input") && (include || is_due || older_than_ms)) {
        error_set(err, "-i makes the round exactly that list, so it takes no filter");
        return NULL;
    }
    struct settings_patterns patterns = {0};
    bool ok = settings_patterns_compile(&patterns, include, err) || error_wrap(err, "--include");
    json_t *filter = json_pack("{sO*sIsb}", "include", include, "older_than",
                               (json_int_t)older_than_ms, "due", is_due);
    char *text = ok ? mem_check(json_dumps(filter, JSON_COMPACT)) : NULL;
    json_decref(filter);
    settings_patterns_clear(&patterns);
    return text;
}

/* Whether it fits is known once an updater has counted its pages. */
static void warn_if_late(struct crawl_handle *crawl, struct status *status)
{
    struct round_forecast round_forecast;
    struct error ignored;
    int64_t until_ms = service_now_ms() + COUNTING_PATIENCE_MS;
    while (status->round.is_counting && status->workers[ROLE_UPDATER] &&
           service_now_ms() < until_ms &&
           status_await_end(status, &crawl->control, COUNTING_LOOK_MS, &ignored)) {
        status_read(status, &crawl->control, &ignored);
    }
    if (round_forecast_read(&round_forecast, &crawl->control, crawl->settings, &ignored) &&
        forecast_is_late(&round_forecast.forecast)) {
        char *warning = forecast_warning(&round_forecast.forecast);
        log_warn("%s", warning);
        free(warning);
    }
}

static int start(struct crawl_handle *crawl, const char *filter, struct str jobs)
{
    struct status status = {0};
    struct error err;
    bool started;
    if (!control_start_round(&crawl->control, str_of(filter), jobs, &started, &err) ||
        !status_read(&status, &crawl->control, &err)) {
        return exit_failed(&err);
    }
    if (!started) {
        log_error("round %d is unfinished; trawl wait returns when it ends",
                  (int)status.round.number);
    } else if (crawl->settings->deadline_ms != SETTING_NONE) {
        warn_if_late(crawl, &status);
    }
    if (started && !status.workers[ROLE_UPDATER]) {
        log_info("no updater is running yet; the round waits for one");
    }
    if (started) {
        puts("Started the next round.");
    }
    status_clear(&status);
    return started ? EXIT_DONE : EXIT_FAILED;
}

static int run_on_fleet(const struct flags *flags, const char *filter)
{
    struct crawl_handle crawl = {0};
    struct seeds seeds = {0};
    struct error err;
    if (flags_get(flags, "output")) {
        return exit_usage(
            &(struct error){"-o needs --dir; for a fleet, run trawl wait and then trawl export"});
    }
    if (flags_get(flags, "mirror")) {
        return exit_usage(&(struct error){"--mirror needs --dir, the folder of a trawl crawl"});
    }
    if (flags_get(flags, "listen")) {
        return exit_usage(&(struct error){"--listen needs --dir; for a fleet, run trawl serve"});
    }
    if (flags_get(flags, "max-time")) {
        return exit_usage(
            &(struct error){"--max-time needs --dir; for a fleet, see trawl wait --timeout"});
    }
    json_t *edits = user_settings_gather(flags, NULL, &err);
    int code = edits && setting_edits_bind(edits, NULL, &err)
                   ? crawl_handle_open(&crawl, flags, CRAWL_HANDLE_WRITE)
                   : exit_usage(&err);
    seeds.crawl_name = crawl.endpoint.name;
    seeds.takes = SEEDS_FOLLOWED_LOGINS;
    code = code == EXIT_DONE ? seeds_gather(&seeds, flags) : code;
    seeds_add_logins(&seeds, edits);
    code = code == EXIT_DONE ? user_settings_commit(&crawl.control, edits, &crawl.settings) : code;
    code = code == EXIT_DONE ? seeds_merge(&seeds, crawl.settings) : code;
    code = code == EXIT_DONE ? start(&crawl, filter, buf_str(&seeds.lines)) : code;
    json_decref(edits);
    seeds_clear(&seeds);
    return crawl_handle_close(&crawl, code);
}

static int run(const struct flags *flags)
{
    struct error err;
    char *filter = read_filter(flags, &err);
    if (!filter) {
        return exit_usage(&err);
    }
    int code = flags_get(flags, "dir") && !flags_is_typed(flags, "redis")
                   ? crawl_run(flags, str_of(filter))
                   : run_on_fleet(flags, filter);
    free(filter);
    return code;
}

const struct subcommand COMMAND_RECRAWL = {
    "recrawl",
    "fetch the stored pages again, and note what has changed",
    {
        .synopsis = "trawl recrawl [--dir DIR] [-i FILE] [-o FILE] [OPTION...]",
        .summary = "Starts a new round over the stored pages, or with -i over exactly that list. "
                   "With --dir\n"
                   "it runs the round as trawl crawl would. On a fleet it returns at once.",
        .tables = {FLAGS, SEEDS_FLAGS, USER_SETTINGS_FLAGS, ENDPOINT_FLAGS, NETWORK_FLAGS,
                   FETCHER_FLAGS, UPDATER_WARC_FLAGS, RENDERER_FLAGS},
        .takes_settings = true,
    },
    run,
};
