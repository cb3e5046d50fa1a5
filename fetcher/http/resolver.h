/* Resolves host names with c-ares on the loop, and caches the answers. libcurl's own resolver runs
 * in threads, and there a lookup that outlives its request blocks the whole loop. */
#pragma once

#include <sys/queue.h>
#include <uv.h>

#include "common/core/base/error.h"
#include "common/core/base/str.h"

struct resolver;

/* The caller owns a lookup, sets `on_resolved` and zeroes the other members. */
struct lookup {
    /* `addresses` has commas between them, and IPv6 in brackets. If it is NULL, `failure` says why.
     */
    void (*on_resolved)(struct lookup *lookup, const char *addresses, const char *failure);

    LIST_ENTRY(lookup) link;
    bool waiting;
};

/* `server` is ADDR:PORT, or NULL for the system's. Returns NULL on failure. */
struct resolver *resolver_new(uv_loop_t *loop, const char *server, struct error *err);

/* No lookup may still be waiting. */
void resolver_free(struct resolver *resolver);

/* on_resolved() may be called before this function returns. */
void resolver_ask(struct resolver *resolver, struct str host, struct lookup *lookup);

/* Does nothing to a lookup that is not waiting. */
void resolver_cancel(struct lookup *lookup);
