/* Asks the sentinels where the master is, and goes on listening for a failover. An old master takes
 * writes for some seconds after one, and they are lost; only a sentinel can tell. */
#pragma once

#include <uv.h>

#include "common/redis/redis_url.h"

struct sentinel;

struct sentinel_hooks {
    void (*on_master)(void *context, const struct server *master); /* perhaps the same again */
    void (*on_failed)(void *context, const char *why); /* none has said; the owner must close it */
    void *context;
};

/* No hook is called from within these. NULL is fine to close. */
struct sentinel *sentinel_open(uv_loop_t *loop, const struct redis_url *url,
                               struct sentinel_hooks hooks);
void sentinel_close(struct sentinel *sentinel);
