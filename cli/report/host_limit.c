#include "cli/report/host_limit.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/core/base/text.h"
#include "common/core/base/units.h"

enum {
    OVERDUE_MS = 1000,
    STALL_RESPONSES = 4,
    LEAST_STALL_MS = 2000
};

__attribute__((format(printf, 3, 4))) static struct host_limit
limit_of(const char *kind, const char *cure, const char *format, ...)
{
    struct host_limit limit = {.kind = kind};
    va_list args;
    snprintf(limit.cure, sizeof limit.cure, "%s", cure);
    va_start(args, format);
    vsnprintf(limit.phrase, sizeof limit.phrase, format, args);
    va_end(args);
    return limit;
}

/* What stops it altogether for a while. */
static struct host_limit find_stop(const struct site_status *site)
{
    struct units_text left = units_duration(MAX(site->backoff_ms - site->now_ms, 0));
    struct error cure;
    if (site->is_paused) {
        error_set(&cure, "trawl resume %.*s lets it go on", STR_ARG(site->name));
        return limit_of("host_paused", cure.text, "a pause");
    }
    if (site->is_crawl_paused) {
        return limit_of("paused", "trawl resume lets it go on", "the crawl's pause");
    }
    if (site->opens_ms) {
        return limit_of("window", "wait, or widen window", "its window, which is closed until %s",
                        units_time(site->opens_ms).text);
    }
    if (site->outage.ptr && site->is_walled) {
        error_set(&cure,
                  "wait, or raise delay; if those answers are the site's real state, run trawl "
                  "accept %.*s",
                  STR_ARG(site->name));
        return limit_of("wall", cure.text, "a wall (%.*s), which is waited out until %s",
                        STR_ARG(str_head(site->outage, 160)), units_time(site->down_until_ms).text);
    }
    if (site->outage.ptr) {
        return limit_of("outage", "wait; its jobs go on when it is back, and fail after max-outage",
                        "an outage (%.*s), which is waited out until %s",
                        STR_ARG(str_head(site->outage, 160)), units_time(site->down_until_ms).text);
    }
    if (site->backoff_ms > site->now_ms && site->is_retry_after) {
        return limit_of("retry_after", "wait, and raise delay if it keeps asking",
                        "its Retry-After for another %s", left.text);
    }
    if (site->backoff_ms > site->now_ms) {
        return limit_of("backoff", "wait, and raise delay if it keeps answering 429 or 503",
                        "a back-off for another %s", left.text);
    }
    if (site->failure.ptr) {
        return limit_of("robots_retry", "check that the host is up",
                        "retries of its robots.txt (%.*s)", STR_ARG(str_head(site->failure, 160)));
    }
    return site->is_logging_in
               ? limit_of("login", "wait for the login's answer", "the crawl's login")
               : (struct host_limit){0};
}

static struct host_limit find_address_limit(const struct site_status *site)
{
    struct forecast_address_pace pace = site->address_pace;
    if (pace.connections && (site->lacks_slot || pace.interval_ms <= 0)) {
        return limit_of("ip_connections", "raise ip-connections if the server can bear it",
                        "the ip-connections of %" PRId64 " for all hosts on %.*s", pace.connections,
                        STR_ARG(site->address));
    }
    return pace.interval_ms > 0 ? limit_of("ip_rate", "raise ip-rate if the server can bear it",
                                           "the ip-rate of %.3g a second for all hosts on %.*s",
                                           1000 / pace.interval_ms, STR_ARG(site->address))
                                : (struct host_limit){0};
}

/* On a cluster, a shard knows that the group has made a site wait, but not for whom. */
static struct host_limit find_host_sharing(const struct site_status *site)
{
    const char *cure = "raise the pace of all that share it, or give the crawls different groups";
    struct str other = reply_str(reply_at(site->other_crawls, 0));
    if (other.ptr) {
        return limit_of("politeness_group", cure,
                        "the limit that it shares with the crawl %.*s%s in politeness-group %s",
                        STR_ARG(str_head(other, 64)),
                        reply_count(site->other_crawls) > 1 ? " and others" : "", site->group);
    }
    return limit_of(
        "shared_host", cure,
        "the limit that it shares with its www. twin, and with other crawls in politeness-group %s",
        site->group);
}

/* What gives the site less than its own settings would. */
static struct host_limit find_shortfall(const struct site_status *site)
{
    if (site->limited_by == SITE_SHARED_ADDRESS) {
        return find_address_limit(site);
    }
    if (site->slowed_connections) {
        return limit_of("strain", "wait; its pace returns step by step as it answers well",
                        "strain: its answers have been failing or slow, so its delay is now %s",
                        units_duration(site->slowed_delay_ms).text);
    }
    return site->limited_by == SITE_SHARED_HOST ? find_host_sharing(site) : (struct host_limit){0};
}

/* Whether the site's slots cost more time than the gaps between its requests. The mean response
 * time decides, since the slots in use change from one instant to the next. Full slots count only
 * once they have stayed so for far longer than that mean explains. */
static bool is_slot_bound(const struct site_status *site, int64_t period_us)
{
    int64_t stall_us =
        site->response_us ? MAX(STALL_RESPONSES * site->response_us, LEAST_STALL_MS * INT64_C(1000))
                          : 0;
    if (site->response_us && site->response_us >= period_us * site->connections) {
        return true;
    }
    return site->fetching >= site->connections &&
           (site->now_ms - site->last_ms) * 1000 >= MAX(period_us, stall_us);
}

static struct host_limit find_pace(const struct site_status *site)
{
    int64_t gap_ms = MAX(site->delay_ms, site->crawl_delay_ms);
    int64_t period_us = MAX(gap_ms * 1000, site->interval_us);
    if (is_slot_bound(site, period_us)) {
        return limit_of("host_connections", "raise host-connections if the site can bear it",
                        "host-connections of %" PRId64, site->connections);
    }
    if (site->interval_us > gap_ms * 1000) {
        return limit_of("rate", "raise rate if the site can bear it", "its rate of %.3g a second",
                        1e6 / (double)site->interval_us);
    }
    if (site->crawl_delay_ms > site->delay_ms) {
        return limit_of("crawl_delay", "only the site's owner can lower that",
                        "its Crawl-delay of %s", units_duration(gap_ms).text);
    }
    return gap_ms ? limit_of("delay", "lower delay if the site can bear it", "its delay of %s",
                             units_duration(gap_ms).text)
                  : (struct host_limit){0};
}

struct host_limit host_limit_find(const struct site_status *site)
{
    struct host_limit stop = find_stop(site);
    if (stop.kind || site->waiting == 0) {
        return stop;
    }
    if (site->ready_ms && site->now_ms - site->ready_ms > OVERDUE_MS) {
        return limit_of("fetchers", "add fetchers, or raise --connections or max-connections",
                        "the lack of a free connection");
    }
    if (site->is_asking && site->fetching) {
        return limit_of("robots", "wait for the answer", "the request for its robots.txt");
    }
    struct host_limit shortfall = find_shortfall(site);
    return shortfall.kind ? shortfall : find_pace(site);
}

json_t *host_limit_describe(const struct site_status *site)
{
    struct host_limit limit = host_limit_find(site);
    return json_pack("{so sI sI so sb}", "host", text_to_json(site->name), "waiting",
                     (json_int_t)site->waiting, "fetching", (json_int_t)site->fetching, "held_by",
                     text_to_json(str_of(limit.kind ? limit.phrase : "nothing")), "paused",
                     site->is_paused);
}
