#include "cli/report/bottleneck.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/core/base/mem.h"
#include "common/core/base/units.h"

/* A queue is behind if it holds this many jobs, and this many seconds' work. */
enum {
    BEHIND_JOBS = 100,
    BEHIND_S = 2
};

static const double SATURATED = 0.9;

/* Each check returns a kind and words the sentence, or returns NULL. */
typedef const char *check_fn(const struct symptoms *symptoms, struct error *sentence);

/* The live processes of one role, taken together. */
struct role_load {
    int64_t leases, capacity; /* sums, of fetchers */
    double busy, cpu;         /* means */
    struct str stall;         /* why one of them waits for the store */
};

static struct role_load load_of(const struct symptoms *symptoms, enum status_role role)
{
    struct role_load load = {0};
    double permille_of_all = 1000 * (double)MAX(symptoms->status->workers[role], 1);
    for (size_t i = 0; i < symptoms->details->process_count; i++) {
        const struct report_reply_process *process = &symptoms->details->processes[i];
        if (process->role == role) {
            load.leases += process->leases;
            load.capacity += process->capacity;
            load.busy += (double)process->busy_permille / permille_of_all;
            load.cpu += (double)process->cpu_permille / permille_of_all;
            load.stall = process->stall.ptr ? process->stall : load.stall;
        }
    }
    return load;
}

static const char *check_pause(const struct symptoms *symptoms, struct error *sentence)
{
    const struct status *status = symptoms->status;
    const char *halt = json_string_value(json_array_get(status->auto_paused, 0));
    bool is_paused = strcmp(status->state, "paused") == 0;
    if (halt && (is_paused || status->is_stuck)) {
        error_set(sentence, "%.400s; mend that, then run trawl resume", halt);
        return "halted";
    }
    error_set(
        sentence, "%s",
        status->finished
            ? "the crawl has nothing left to do, but is paused: new jobs wait for trawl resume"
            : "the crawl is paused: trawl resume lets it go on");
    return is_paused ? "paused" : NULL;
}

static const char *check_workers(const struct symptoms *symptoms, struct error *sentence)
{
    static const char *const KINDS[] = {"no_fetcher", "no_parser", "no_updater", "no_renderer"};
    const int64_t *workers = symptoms->status->workers;
    if (workers[ROLE_FETCHER] + workers[ROLE_PARSER] + workers[ROLE_UPDATER] == 0) {
        error_set(sentence, "no fetcher is running, nor any parser or updater: start the three "
                            "daemons, or trawl crawl for a folder");
        return KINDS[ROLE_FETCHER];
    }
    for (size_t role = 0; role < STATUS_ROLES; role++) {
        if (workers[role] == 0 && (role != ROLE_RENDERER || symptoms->status->rendering)) {
            error_set(sentence, "no %s is running: start trawl-%s", STATUS_ROLE_NAMES[role],
                      STATUS_ROLE_NAMES[role]);
            return KINDS[role];
        }
    }
    return NULL;
}

static const char *check_user_lists(const struct symptoms *symptoms, struct error *sentence)
{
    if (symptoms->details->problem.ptr) {
        error_set(sentence, "%.*s", STR_ARG(symptoms->details->problem));
        return "wrong_key";
    }
    error_set(sentence, "the results list %.200s is full: read from it, or raise max-results",
              symptoms->details->is_results_full ? symptoms->settings->results_list : "");
    return symptoms->details->is_results_full ? "results_full" : NULL;
}

static const char *check_stall(const struct symptoms *symptoms, struct error *sentence)
{
    struct str stall = load_of(symptoms, ROLE_UPDATER).stall;
    error_set(sentence, "the store is not taking writes (%.*s): mend it, and the updaters go on",
              STR_ARG(str_head(stall, 400)));
    return stall.ptr ? "store_stalled" : NULL;
}

static const char *check_overflow(const struct symptoms *symptoms, struct error *sentence)
{
    error_set(sentence,
              "%" PRId64 " jobs wait in a store that no running updater has: start one with the "
              "crawl's earlier --store",
              symptoms->status->overflow);
    return symptoms->status->lacks_store ? "other_store" : NULL;
}

static const char *check_restoring(const struct symptoms *symptoms, struct error *sentence)
{
    error_set(sentence, "Redis has lost the crawl, and an updater is restoring it from the store");
    return symptoms->status->is_restoring ? "restoring" : NULL;
}

static const char *check_backlog(const struct symptoms *symptoms, struct error *sentence)
{
    const int64_t *counts = symptoms->status->counts;
    error_set(sentence, "the backlog is full, so the fetchers wait: %s, or raise %s",
              counts[COUNT_PARSING] > counts[COUNT_UPDATING] ? "add parsers" : "speed up the store",
              symptoms->details->is_low_on_memory ? "Redis's maxmemory" : "max-backlog");
    return symptoms->details->is_backlog_full ? "backlog_full" : NULL;
}

static bool is_behind(const struct symptoms *symptoms, enum status_count count)
{
    const struct status *status = symptoms->status;
    int64_t jobs = status->counts[count] - (count == COUNT_PARSING ? status->rendering : 0);
    return jobs >= BEHIND_JOBS && (double)jobs >= symptoms->details->pages_per_s * BEHIND_S;
}

static const char *check_store(const struct symptoms *symptoms, struct error *sentence)
{
    bool is_saturated = symptoms->status->counts[COUNT_UPDATING] > 0 &&
                        load_of(symptoms, ROLE_UPDATER).busy >= SATURATED;
    error_set(sentence,
              "the store is slow%s: give it a faster disk, or use PostgreSQL and add "
              "updaters",
              symptoms->details->updating_rise > 0 ? ", and the update queue is growing" : "");
    return is_saturated || is_behind(symptoms, COUNT_UPDATING) ? "store_slow" : NULL;
}

static const char *check_parsers(const struct symptoms *symptoms, struct error *sentence)
{
    bool is_saturated = symptoms->status->queues[QUEUE_PARSE] > 0 &&
                        load_of(symptoms, ROLE_PARSER).busy >= SATURATED;
    error_set(sentence, "the parse queue is %s: add parsers",
              symptoms->details->parsing_rise > 0 ? "growing" : "long");
    return is_saturated || is_behind(symptoms, COUNT_PARSING) ? "parse_queue" : NULL;
}

static const char *check_renderers(const struct symptoms *symptoms, struct error *sentence)
{
    bool is_saturated = symptoms->status->queues[QUEUE_RENDER] > 0 &&
                        load_of(symptoms, ROLE_RENDERER).busy >= SATURATED;
    error_set(sentence, "every tab of the renderers is in use: add renderers, or raise --tabs");
    return is_saturated ? "render_queue" : NULL;
}

static const char *check_frontier(const struct symptoms *symptoms, struct error *sentence)
{
    error_set(sentence, "the frontier is full, so pushed jobs wait in the inbox: %s",
              symptoms->details->is_low_on_memory ? "raise Redis's maxmemory"
                                                  : "raise max-frontier");
    return symptoms->details->is_frontier_full ? "frontier_full" : NULL;
}

/* Near maxmemory the frontier and the backlog shrink, which slows the crawl before either fills. */
static const char *check_memory(const struct symptoms *symptoms, struct error *sentence)
{
    error_set(sentence, "Redis is past 80%% of its maxmemory, so the crawl holds back: raise "
                        "maxmemory, or free memory in that Redis");
    return symptoms->details->is_low_on_memory ? "redis_memory" : NULL;
}

static const char *check_fetchers(const struct symptoms *symptoms, struct error *sentence)
{
    struct role_load fetchers = load_of(symptoms, ROLE_FETCHER);
    int64_t most = symptoms->settings->max_connections;
    if (!symptoms->details->is_due) {
        return NULL;
    }
    if (most != SETTING_NONE && symptoms->details->in_flight >= most) {
        error_set(sentence, "the fleet is at its max-connections of %" PRId64 ": raise it", most);
        return "max_connections";
    }
    if (fetchers.cpu >= SATURATED) {
        error_set(sentence, "each fetcher is using a whole core: add fetchers");
        return "fetcher_cpu";
    }
    error_set(sentence,
              "the fetchers are using %" PRId64 " of their %" PRId64 " connections: raise "
              "--connections, or add fetchers",
              fetchers.leases, fetchers.capacity);
    bool is_full =
        fetchers.capacity && (double)fetchers.leases >= SATURATED * (double)fetchers.capacity;
    return is_full ? "connections" : NULL;
}

static const char *check_sites(const struct symptoms *symptoms, struct error *sentence)
{
    /* Last comes the site of the next retry, which may have no other job. */
    const struct report_reply *details = symptoms->details;
    for (size_t i = 0; i < details->site_count + (details->later > 0); i++) {
        const struct site_status *site =
            i < details->site_count ? &details->sites[i] : &details->later_site;
        struct host_limit limit = host_limit_find(site);
        if (limit.kind) {
            error_set(sentence, "%.*s is held by %s: %s", STR_ARG(site->name), limit.phrase,
                      limit.cure);
            return limit.kind;
        }
    }
    return NULL;
}

static const char *check_other_waits(const struct symptoms *symptoms, struct error *sentence)
{
    const struct status *status = symptoms->status;
    if (status->round.is_counting) {
        error_set(sentence, "an updater is counting the stored pages for round %" PRId64,
                  status->round.number);
        return "round";
    }
    if (status->is_walking) {
        error_set(sentence, "an updater is going through the store for pages and links to take up");
        return "round";
    }
    if (symptoms->details->later && symptoms->details->later >= status->counts[COUNT_WAITING]) {
        error_set(sentence,
                  "what is left waits for a retry or its not_before; the next is due in %s",
                  units_duration(symptoms->details->later_in_ms).text);
        return "scheduled";
    }
    if (symptoms->details->in_flight && status->counts[COUNT_WAITING] == 0) {
        error_set(sentence, "every known URL is in flight, so the crawl waits for its servers");
        return "servers";
    }
    error_set(sentence, "nothing is holding the crawl back");
    return "none";
}

/* What stops the crawl comes before what slows it, and a later stage before an earlier one, which
 * it holds back. The last check always answers. */
static const struct {
    check_fn *check;
    bool needs_operator;
} CHECKS[] = {
    {check_pause, true},      {check_workers, true},   {check_user_lists, true},
    {check_stall, true},      {check_overflow, true},  {check_restoring, false},
    {check_backlog, false},   {check_store, false},    {check_parsers, false},
    {check_renderers, false}, {check_frontier, false}, {check_memory, false},
    {check_fetchers, false},  {check_sites, false},    {check_other_waits, false},
};

struct bottleneck bottleneck_find(const struct symptoms *symptoms)
{
    const struct status *status = symptoms->status;
    struct bottleneck found = {0};
    if (strcmp(status->state, "finished") == 0) {
        found.kind = "finished";
        error_set(
            &found.sentence, "%s",
            status->missing_pages
                ? "the crawl has ended incomplete: trawl retry asks for the missing pages again"
            : status->capped_links ? "the crawl has ended incomplete: a cap against traps has "
                                     "stopped links that may be real"
            : status_has_gaps(status)
                ? "the crawl has ended incomplete: a limit has cut pages short"
            : status->counts[COUNT_ADMITTED] ? "the crawl is finished"
                                             : "the crawl has no jobs: trawl push adds some");
    }
    for (size_t i = 0; !found.kind && i < COUNT_OF(CHECKS); i++) {
        found.kind = CHECKS[i].check(symptoms, &found.sentence);
        found.needs_operator =
            CHECKS[i].needs_operator || str_is(str_of(found.kind), "host_paused");
    }
    return found;
}
