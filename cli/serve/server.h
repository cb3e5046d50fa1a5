/* An HTTP server on a libuv loop. It passes each request by the guard, and then to its route. */
#pragma once

#include "cli/serve/exchange.h"
#include "cli/serve/listener.h"

enum route_access {
    ROUTE_PROTECTED, /* a token that the server has made guards it only if it acts */
    ROUTE_PRIVATE,   /* shows what pages contain, perhaps behind a login, so any token guards it */
    ROUTE_PUBLIC     /* needs no token, so it must tell nothing about the crawl */
};

/* A table of them ends with a zeroed row. A path has one method. */
struct route {
    const char *method, *path;
    size_t most_body_bytes;
    exchange_fn *handle;
    enum route_access access;
};

struct server;

/* Raises the limit on open files to fit its connections. NULL on failure. */
struct server *server_open(uv_loop_t *loop, const struct listener *listener, struct error *err);

/* Adds routes, whose handlers get `context`. Both must outlive the server. */
void server_mount(struct server *server, const struct route *routes, void *context);

/* Takes no more requests, and calls on_drained(context) once those under way have ended. */
void server_drain(struct server *server, void (*on_drained)(void *context), void *context);

/* No answer may still be deferred: drain first. */
void server_close(struct server *server);
