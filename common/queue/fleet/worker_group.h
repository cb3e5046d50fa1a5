/* A daemon's workers: one for the hub, and on Redis Cluster one for each shard as well. Each keeps
 * or loses its work by itself, so a shard that fails over holds up no other. */
#pragma once

#include "common/queue/fleet/worker.h"

/* Called as each worker is made, the hub's first. Returns what that worker is to call. */
typedef struct worker_hooks worker_group_fn(void *context, struct worker *worker);

struct worker_group {
    struct worker_shared shared;
    int exit_code;

    /* Private. */
    worker_group_fn *on_worker;
    void *context;
    struct worker *workers[1 + SETTINGS_MOST_SHARDS];
    size_t count;
};

/* If Redis cannot be used at the start, the group logs why and stops the service with EXIT_FAILED.
 * The service also stops once every worker has left. */
void worker_group_start(struct worker_group *group, struct service *service,
                        const struct endpoint *endpoint, const char *role,
                        worker_group_fn *on_worker, void *context);

/* Stopping disconnects the workers. Clear the group only after the service has been cleared. */
void worker_group_stop(struct worker_group *group);
void worker_group_clear(struct worker_group *group);
