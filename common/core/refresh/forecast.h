/* When a round will end, and what holds it back. Pure: the caller supplies the time. */
#pragma once

#include "common/core/policy/window.h"
#include "common/core/settings/settings.h"

struct forecast_site {
    struct str name;
    int64_t pages;
    double response_ms; /* 0 if it has not been measured */
    int64_t crawl_delay_ms;
    struct str address;                  /* empty if it is not known */
    int64_t slowed_delay_ms;             /* while it is strained; else 0 */
    int64_t host_crawls, address_crawls; /* that share each limit; 0 counts as 1 */
};

enum {
    FORECAST_ADDRESSES = 512
};

struct forecast {
    int64_t pages, sites;
    int64_t now_ms, ends_ms;
    int64_t deadline_ms; /* the time to be done by, if any is set; else 0 */

    /* Of the site that ends last. */
    char site[256];
    const char *limit; /* the name of a setting, "Crawl-delay" or "strain" */
    bool is_address;   /* `site` is an address, and `site_pages` are those of all its hosts */
    int64_t site_pages, crawl_delay_ms;
    double response_ms, pages_per_s;
    double fitting_pages_per_s; /* to end by the deadline, or else in a week; 0 if none would */

    /* Private. */
    const struct settings *settings;
    double request_ms; /* summed over all pages */
    const char *window;
    struct window_week week;
    window_planner *plan_week;
    struct forecast_address {
        uint64_t hash;
        int64_t pages;
        double request_ms;
    } addresses[FORECAST_ADDRESSES]; /* where two share a place, the one with more pages stays */
};

/* What an address gets for a host. It must agree with site_limits.address_pace() in Lua. */
struct forecast_address_pace {
    int64_t connections; /* 0 if they are not limited */
    double interval_ms;
};
struct forecast_address_pace forecast_address_pace(const struct settings *crawl,
                                                   const struct settings *host);

/* Whether a proxy resolves the host's name, so that no address limit can apply. */
bool forecast_hides_address(const struct settings *host);

/* `began_ms` is when the round began or will. `settings` must last while sites are added. */
void forecast_init(struct forecast *forecast, const struct settings *settings, int64_t began_ms,
                   int64_t now_ms, window_planner *plan_week);
void forecast_add(struct forecast *forecast, const struct forecast_site *site);

bool forecast_is_late(const struct forecast *forecast);

/* One sentence on a deadline that will be missed, for free(). */
char *forecast_warning(const struct forecast *forecast);

/* The object that `trawl plan --json` prints. */
json_t *forecast_to_json(const struct forecast *forecast);

/* The mean time from one request to a site to the next, and which setting makes it so. */
double forecast_period_ms(const struct settings *settings, const struct forecast_site *site,
                          const char **limit);
