/* Gets each request to the server that is in charge of it: the only one, the master that the
 * sentinels name, or the node of a cluster that has its slot. The router needs no map of a cluster,
 * and learns from MOVED. */
#pragma once

#include "common/redis/connection.h"

struct router;

struct router_hooks {
    /* Takes the request, which `connection` has answered. More may be sent on that connection. */
    void (*on_answer)(void *context, struct connection *connection, struct redis_request *request);
    void (*on_lost)(void *context, const char *why); /* the owner must then close it */
    void *context;
};

struct router *router_open(uv_loop_t *loop, const struct redis_url *url, int64_t patience_ms,
                           struct router_hooks hooks);
void router_close(struct router *router);

/* Takes the request, whose keys are in the slot of `key`. */
void router_send(struct router *router, struct redis_request *request, struct str key);

/* Takes back a request that was answered, and sends it again after a short pause. */
void router_send_later(struct router *router, struct redis_request *request);
