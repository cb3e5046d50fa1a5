/* Shares a fetcher's connections among its leasers, one for each shard, and lets each take a turn
 * once in each pass of the loop. */
#pragma once

#include "common/queue/lease/leaser.h"

struct leaser_pool {
    struct leaser_shared shared;

    /* Private. */
    uv_prepare_t prepare;
    struct leaser *leasers[1 + SETTINGS_MOST_SHARDS];
    size_t count, next;
};

void leaser_pool_init(struct leaser_pool *pool, struct service *service, int64_t capacity);

/* Also clears the pool's leasers. */
void leaser_pool_clear(struct leaser_pool *pool);

/* Initialises `leaser`, which stays the caller's memory, as a member of the pool. */
void leaser_pool_add(struct leaser_pool *pool, struct leaser *leaser, struct worker *worker,
                     struct leaser_hooks hooks);
