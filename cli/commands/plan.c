#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/crawl_handle.h"
#include "cli/input/settings_check.h"
#include "cli/input/user_settings.h"
#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/refresh/survey.h"
#include "common/io/service.h"
#include "common/io/zone.h"
#include "common/queue/control/round_forecast.h"

static const struct flag FLAGS[] = {
    {"pages", 0, "N", "plan for a round of this many pages instead", false},
    {"json", 0, NULL, "print one JSON object", false},
    {0},
};

struct planning {
    const struct flags *flags;
    int64_t pages; /* or SETTING_NONE */
    struct crawl_handle crawl;
    struct settings *settings; /* the crawl's, with those of the flags for this plan only */
    struct survey survey;
    struct round_forecast round_forecast;
    const char *source;
};

static bool on_row(void *context, const struct record *stored, int64_t cursor)
{
    struct planning *plan = context;
    struct refresh_state refresh_state;
    struct job job;
    (void)cursor;
    refresh_state_read(&refresh_state, stored);
    job_init(&job);
    if (refresh_state_make_job(&job, stored, &refresh_state)) {
        survey_add(&plan->survey, plan->settings, &job, stored, &refresh_state);
    }
    job_clear(&job);
    refresh_state_clear(&refresh_state);
    return true;
}

static int survey_store(struct planning *plan)
{
    struct store *store = NULL;
    struct error err;
    if (!flags_get(plan->flags, "dir") && !flags_get(plan->flags, "store")) {
        return EXIT_DONE;
    }
    int code = crawl_handle_open_store(plan->flags, STORE_READ, &store);
    if (code == EXIT_DONE &&
        !store_read(store, &(struct store_filter){.lean = true}, on_row, plan, &err)) {
        code = exit_failed(&err);
    }
    store_close(store);
    return code;
}

/* A round that starts now. --pages keeps the store's shares of hosts, or else means the one host
 * that holds up the queue, or any host. */
static void plan_next_round(struct planning *plan)
{
    struct forecast *forecast = &plan->round_forecast.forecast;
    struct forecast queued = *forecast;
    int64_t stored = 0;
    for (size_t i = 0; i < plan->survey.count; i++) {
        stored += plan->survey.sites[i].pages;
    }
    forecast_init(forecast, plan->settings, service_wall_ms(), service_wall_ms(), zone_plan_week);
    for (size_t i = 0; i < plan->survey.count; i++) {
        struct forecast_site site = survey_site(&plan->survey, i);
        site.pages = plan->pages < 0
                         ? site.pages
                         : llround((double)site.pages * (double)plan->pages / (double)stored);
        forecast_add(forecast, &site);
    }
    if (!stored) {
        forecast_add(forecast, &(struct forecast_site){
                                   .name = str_of(queued.limit && !queued.is_address ? queued.site
                                                                                     : "the host"),
                                   .pages = plan->pages,
                                   .response_ms = queued.response_ms,
                                   .crawl_delay_ms = queued.crawl_delay_ms});
    }
    plan->source = plan->pages < 0 ? "store" : "pages";
}

static void print_text(const struct planning *plan)
{
    const struct forecast *forecast = &plan->round_forecast.forecast;
    bool is_running = strcmp(plan->source, "queue") == 0;
    printf("%s %" PRId64 " pages %s %s, at %s.\n", is_running ? "The remaining" : "A round of",
           forecast->pages, is_running ? "will be done in" : "that starts now will take",
           units_duration(forecast->ends_ms - forecast->now_ms).text,
           units_time(forecast->ends_ms).text);
    printf("The bottleneck is %s%s: %" PRId64 " pages at %.3g a second, held by %s. ",
           forecast->is_address ? "the address " : "", forecast->site, forecast->site_pages,
           forecast->pages_per_s, forecast->limit);
    if (forecast->response_ms > 0) {
        printf("It answers in %s.\n", units_duration(llround(forecast->response_ms)).text);
    } else {
        puts("Its answers are taken to need no time.");
    }
    if (forecast->deadline_ms) {
        printf("That %s the deadline, %s.\n", forecast_is_late(forecast) ? "misses" : "meets",
               units_time(forecast->deadline_ms).text);
    }
    if (forecast->fitting_pages_per_s > 0) {
        printf("%s of %.3g/s would just fit %s.\n", forecast->is_address ? "An ip-rate" : "A rate",
               forecast->fitting_pages_per_s,
               forecast->deadline_ms          ? "the deadline"
               : plan->settings->every_ms > 0 ? "between rounds"
                                              : "in a week");
    }
}

static void print_json(const struct planning *plan)
{
    json_t *json = forecast_to_json(&plan->round_forecast.forecast);
    json_object_set_new(json, "source", json_string(plan->source));
    json_dumpf(json, stdout, JSON_COMPACT | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(json);
}

static int make_plan(struct planning *plan, const json_t *edits)
{
    struct error err;
    plan->settings = settings_check_apply(plan->crawl.settings, edits, &err);
    if (!plan->settings) {
        return exit_usage(&err);
    }
    if (plan->crawl.settings &&
        !round_forecast_read_all(&plan->round_forecast, &plan->crawl.control, plan->settings,
                                 &err)) {
        return exit_failed(&err);
    }
    plan->source = "queue";
    if (plan->pages >= 0 || plan->round_forecast.forecast.pages == 0) {
        int code = survey_store(plan);
        if (code != EXIT_DONE) {
            return code;
        }
        plan_next_round(plan);
    }
    if (plan->round_forecast.forecast.pages == 0) {
        return exit_failed(&(struct error){
            "no job is waiting; plan the next round with --store or --dir, or give --pages"});
    }
    (flags_get(plan->flags, "json") ? print_json : print_text)(plan);
    return EXIT_DONE;
}

static int run(const struct flags *flags)
{
    struct planning plan = {.flags = flags, .pages = SETTING_NONE};
    struct error err;
    json_t *edits = flags_number(flags, "pages", units_parse_count, &plan.pages, &err)
                        ? user_settings_gather(flags, NULL, &err)
                        : NULL;
    /* A plan can be made before there is any crawl. */
    bool needs_crawl = flags_get(flags, "dir") || flags_get(flags, "redis") ||
                       flags_get(flags, "name") || (json_object_size(edits) == 0 && plan.pages < 0);
    int code = !edits        ? exit_usage(&err)
               : needs_crawl ? crawl_handle_open(&plan.crawl, flags, CRAWL_HANDLE_READ)
                             : EXIT_DONE;
    code = code == EXIT_DONE ? make_plan(&plan, edits) : code;
    settings_release(plan.settings);
    survey_clear(&plan.survey);
    json_decref(edits);
    return crawl_handle_close(&plan.crawl, code);
}

const struct subcommand COMMAND_PLAN = {
    "plan",
    "say when a round will end, and what holds it back",
    {
        .synopsis = "trawl plan [--pages N] [--json] [OPTION...]",
        .summary =
            "Forecasts the round under way from its queue, or else the next one from the store.\n"
            "Settings given here are tried out, and not changed.",
        .tables = {FLAGS, USER_SETTINGS_FLAGS, ENDPOINT_FLAGS, CRAWL_HANDLE_DIR_FLAGS,
                   CRAWL_HANDLE_STORE_FLAGS},
        .takes_settings = true,
    },
    run,
};
