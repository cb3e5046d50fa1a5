/* A task is the work on one lease: it checks robots.txt, makes one attempt, and reports the outcome
 * to the leaser. */
#pragma once

#include "common/queue/lease/leaser.h"
#include "fetcher/attempt/attempt.h"
#include "fetcher/files/download.h"
#include "fetcher/hours.h"
#include "fetcher/http/http.h"
#include "fetcher/robots_cache.h"

/* The running tasks of one shard, and what they share. The pointers are borrowed. */
struct tasks {
    struct worker *worker;
    struct leaser *leaser;
    struct http *http;
    struct downloads *downloads;
    struct robots_cache *robots_cache;
    struct hours hours;
    uint64_t started; /* how many tasks there have been */
    LIST_HEAD(, task) all;
    bool is_verbose;
};

struct task {
    LIST_ENTRY(task) link;
    struct tasks *tasks;
    struct settings *settings;            /* the crawl's, retained from when the task started */
    const struct settings *host_settings; /* the same, for the host that is asked */
    struct stage_job stage_job;
    struct request request;
    struct transfer *transfer; /* NULL unless the request is under way */
    struct download *download; /* NULL if the answer will not be saved as a file */
    struct lease_result lease_result;
    bool reports_write, checks_address; /* as the lease says */
    char
        address[INET6_ADDRSTRLEN + 2]; /* the lease's, or with `has_moved` the one to use instead */
    bool has_moved;
    char *robots_digest; /* of the origin's robots.txt, while the task waits for Redis */
    struct leaser_lookup lookup;
    int64_t began_ms;
    bool was_stopped; /* it was not allowed to send its request, or to finish its download */
};

/* Starts a task, which frees itself when it has ended its lease. */
void tasks_start(struct tasks *tasks, const struct lease *lease);

/* Breaks off the downloads that can be asked for again, which might otherwise go on for hours. */
void tasks_drain(struct tasks *tasks);

/* Frees all the tasks and closes their connections, without reporting anything to Redis. */
void tasks_abandon(struct tasks *tasks);
