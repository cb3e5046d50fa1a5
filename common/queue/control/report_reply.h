/* The details of `trawl status`: what lua/scripts/inspect/report.lua says on every shard, put
 * together. */
#pragma once

#include "common/queue/control/site_status.h"
#include "common/queue/control/status.h"

enum {
    REPORT_REPLY_MOST_SITES = 10,
    REPORT_REPLY_MOST_RECENT = 20,
    REPORT_REPLY_MOST_BUCKETS = 16
};

struct report_reply_process {
    enum status_role role;
    struct str name;          /* "<pid>@<machine>" */
    struct str stall;         /* why it waits for the store, or absent */
    int64_t leases, capacity; /* a fetcher's */
    int64_t busy_permille, cpu_permille;
};

/* Counted since the crawl began. */
struct report_reply_totals {
    int64_t bytes, requests, reused, responses, response_us, dead;
    struct {
        int64_t bound_ms, count; /* the responses that took longer than the bound before */
    } buckets[REPORT_REPLY_MOST_BUCKETS];
    size_t bucket_count;
};

/* JSON objects, the newest first. */
struct report_reply_recent {
    struct str texts[REPORT_REPLY_MOST_RECENT];
    size_t count;
};

/* Zeroed is empty. Its strings are valid until it is cleared. */
struct report_reply {
    int64_t now_ms;
    int64_t used_memory, maxmemory; /* of all the Redis servers */
    struct report_reply_totals totals;

    /* Over the last few seconds. */
    double pages_per_s, bytes_per_s;
    int64_t parsing_rise, updating_rise;

    int64_t in_flight;
    bool is_due; /* some site could be asked now */
    bool is_low_on_memory, is_frontier_full, is_backlog_full, is_results_full;
    struct str problem; /* a user's key that is in the way of a list, or absent */

    int64_t later, later_in_ms;    /* the jobs that wait for a time, and the wait of the first */
    struct site_status later_site; /* of that first job */

    struct site_status sites[REPORT_REPLY_MOST_SITES]; /* those with the most jobs waiting */
    size_t site_count;
    struct report_reply_process *processes;
    size_t process_count;
    struct report_reply_recent pages, errors;

    /* Private. */
    redisReply *shards[1 + SETTINGS_MOST_SHARDS];
    size_t shard_count;
};

/* Clear `report` whether this succeeds or not. */
bool report_reply_read(struct report_reply *report, struct control *control,
                       const struct settings *settings, struct error *err);
void report_reply_clear(struct report_reply *report);
