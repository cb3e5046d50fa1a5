/* A site at one instant, as the scripts of lua/scripts/inspect/ describe it. */
#pragma once

#include "common/core/refresh/forecast.h"
#include "common/redis/reply.h"

/* Times are since 1970, and 0 where they do not apply. */
struct site_status {
    struct str name;
    int64_t waiting, fetching, connections;
    int64_t delay_ms, crawl_delay_ms, interval_us, response_us;
    int64_t now_ms, last_ms, ready_ms, backoff_ms, opens_ms;
    bool is_retry_after; /* the site asked for the back-off */
    bool is_paused, is_crawl_paused, is_logging_in;
    bool is_asking;     /* for the robots.txt that its next job needs */
    struct str failure; /* why the last request for that robots.txt failed, or absent */

    int64_t overflow;  /* of those waiting, how many are in the store */
    struct str outage; /* why one of its origins is down, or absent */
    bool is_walled;    /* that outage is a wall */
    int64_t down_since_ms, down_until_ms, next_probe_ms;

    int64_t slowed_delay_ms, slowed_connections; /* its pace while it is strained; else 0 */
    struct str address;                          /* absent if it is not known */
    bool is_behind_proxy;                        /* that resolves its name */
    struct forecast_address_pace address_pace;

    /* The shared limit that has lately made it wait, if any. */
    enum {
        SITE_NOT_SHARED,
        SITE_SHARED_HOST,
        SITE_SHARED_ADDRESS
    } limited_by;
    bool lacks_slot;                /* of that limit, rather than time */
    const redisReply *other_crawls; /* the names of those known to use it */
    int64_t line;                   /* sites that wait for the address */
    const char *group;
};

/* Reads what describe.site() of lua/lib/inspect/describe.lua gives. It borrows from `reply`. */
struct site_status site_status_read(const redisReply *reply, const struct settings *settings);

/* Whether Redis has any trace of the site. It forgets one that has been idle for a minute. */
bool site_status_is_known(const struct site_status *site);
