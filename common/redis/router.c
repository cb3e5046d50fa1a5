#include "common/redis/router.h"

#include "common/core/base/mem.h"
#include "common/io/service.h"
#include "common/redis/sentinel.h"
#include "common/redis/slot.h"

enum {
    TRY_AGAIN_MS = 50,
    LONGEST_MIGRATION_MS = 60000
};

struct router {
    uv_timer_t timer;
    const struct redis_url *url;
    struct router_hooks hooks;
    int64_t patience_ms;
    LIST_HEAD(, connection) connections;
    struct connection **owners;         /* on a cluster, of each slot as far as is known */
    struct redis_request_queue delayed; /* requests that wait for a master to be named, or to be
                                         * retried */
    struct sentinel *sentinel;
    bool has_answer;
    size_t unreached;
};

static void on_answer(void *context, struct connection *connection, struct redis_request *request);
static void on_lost(void *context, struct connection *connection, const char *why);

static struct connection *connection_to(struct router *router, const struct server *server)
{
    struct connection *connection;
    LIST_FOREACH (connection, &router->connections, siblings) {
        if (server_equal(&connection->server, server)) {
            return connection;
        }
    }
    connection = connection_open(router->timer.loop, router->url, server, router->patience_ms,
                                 (struct connection_hooks){on_answer, on_lost, router});
    LIST_INSERT_HEAD(&router->connections, connection, siblings);
    return connection;
}

static void drop_connection(struct connection *connection, struct redis_request_queue *unanswered)
{
    LIST_REMOVE(connection, siblings);
    connection_close(connection, unanswered);
}

static void route(struct router *router, struct redis_request *request)
{
    struct connection *connection = router->owners ? router->owners[request->slot] : NULL;
    connection = connection ? connection : LIST_FIRST(&router->connections);
    if (connection) {
        connection_send(connection, request);
    } else if (router->sentinel) {
        STAILQ_INSERT_TAIL(&router->delayed, request, queue);
    } else {
        struct server server = server_list_pick(router->url->servers);
        connection_send(connection_to(router, &server), request);
    }
}

static void route_delayed(struct router *router)
{
    struct redis_request *next = STAILQ_FIRST(&router->delayed);
    STAILQ_INIT(&router->delayed);
    for (struct redis_request *request = next; request; request = next) {
        next = STAILQ_NEXT(request, queue);
        route(router, request);
    }
}

static void on_time(uv_timer_t *timer)
{
    route_delayed(timer->data);
}

void router_send_later(struct router *router, struct redis_request *request)
{
    if (STAILQ_EMPTY(&router->delayed)) {
        uv_timer_start(&router->timer, on_time, TRY_AGAIN_MS, 0);
    }
    STAILQ_INSERT_TAIL(&router->delayed, request, queue);
}

static void set_owner(struct router *router, unsigned slot, struct connection *connection)
{
    if (router->owners[slot]) {
        router->owners[slot]->slots--;
    }
    router->owners[slot] = connection;
    connection->slots++;
}

static bool is_needed(const struct connection *connection)
{
    return connection->slots > 0 || !STAILQ_EMPTY(&connection->requests);
}

/* "MOVED <slot> <host>:<port>" or the same of ASK. No host means that of the node that says so. */
static bool read_target(struct server *target, const struct connection *from, struct str text)
{
    str_cut(&text, ' ');
    str_cut(&text, ' ');
    const char *colon = text.ptr ? memrchr(text.ptr, ':', text.len) : NULL;
    struct str host = str_head(text, colon ? (size_t)(colon - text.ptr) : 0);
    return colon && server_set(target, host.len ? host : str_of(from->server.host),
                               str_skip(text, host.len + 1));
}

static bool redirect(struct router *router, struct connection *from, struct redis_request *request)
{
    bool is_moved = reply_is_error(request->reply, "MOVED ");
    struct server target;
    if (!(is_moved || reply_is_error(request->reply, "ASK ")) ||
        !read_target(&target, from, reply_str(request->reply))) {
        return false;
    }
    struct connection *to = connection_to(router, &target);
    if (is_moved) {
        server_list_add(router->url->servers, &target);
        set_owner(router, request->slot, to);
    } else {
        connection_send_internal(to, "ASKING", NULL, NULL);
    }
    connection_send(to, request);
    if (is_moved && !is_needed(from)) {
        drop_connection(from, NULL);
    }
    return true;
}

static bool delay(struct router *router, struct redis_request *request)
{
    if (!reply_is_error(request->reply, "TRYAGAIN") ||
        str_is(str_of(request->call.tolerated), "TRYAGAIN")) {
        return false;
    }
    int64_t now_ms = service_now_ms();
    request->first_refused_ms = request->first_refused_ms ? request->first_refused_ms : now_ms;
    if (now_ms - request->first_refused_ms > LONGEST_MIGRATION_MS) {
        return false;
    }
    router_send_later(router, request);
    return true;
}

static void on_answer(void *context, struct connection *connection, struct redis_request *request)
{
    struct router *router = context;
    router->has_answer = true;
    if (router->owners && !request->is_internal && !request->awaited) {
        if (redirect(router, connection, request) || delay(router, request)) {
            return;
        }
        if (!router->owners[request->slot]) {
            set_owner(router, request->slot, connection);
        }
    }
    router->hooks.on_answer(router->hooks.context, connection, request);
}

/* Whether the requests of a lost connection are safe to send elsewhere. They are if nothing was
 * sent, or if there was only a client's first call, which never does more than open, read or
 * wait. */
static bool may_repeat(const struct connection *connection)
{
    size_t count = 0;
    const struct redis_request *request;
    STAILQ_FOREACH (request, &connection->requests, queue) {
        count += !request->is_internal;
    }
    return !connection->is_open || count <= 1;
}

static void on_lost(void *context, struct connection *connection, const char *why)
{
    struct router *router = context;
    struct server_list *servers = router->url->servers;
    if (!router->owners && !router->sentinel) {
        router->hooks.on_lost(router->hooks.context, why);
        return;
    }
    server_list_note_failure(servers, &connection->server);
    if (router->owners && !is_needed(connection)) {
        drop_connection(connection, NULL);
    } else if (router->owners && !router->has_answer && may_repeat(connection) &&
               ++router->unreached < server_list_count(servers)) {
        drop_connection(connection, &router->delayed);
        route_delayed(router);
    } else {
        struct error err;
        error_set(&err, "%s:%s: %s", connection->server.host, connection->server.port, why);
        router->hooks.on_lost(router->hooks.context, err.text);
    }
}

static void on_master(void *context, const struct server *master)
{
    struct router *router = context;
    const struct connection *connection = LIST_FIRST(&router->connections);
    if (!connection) {
        connection_to(router, master);
        route_delayed(router);
    } else if (!server_equal(&connection->server, master)) {
        struct error err;
        error_set(&err, "its master is now %s:%s", master->host, master->port);
        router->hooks.on_lost(router->hooks.context, err.text);
    }
}

static void on_no_master(void *context, const char *why)
{
    struct router *router = context;
    router->hooks.on_lost(router->hooks.context, why);
}

struct router *router_open(uv_loop_t *loop, const struct redis_url *url, int64_t patience_ms,
                           struct router_hooks hooks)
{
    struct router *router = mem_new(sizeof *router);
    *router = (struct router){.url = url, .hooks = hooks, .patience_ms = patience_ms};
    STAILQ_INIT(&router->delayed);
    uv_timer_init(loop, &router->timer);
    router->timer.data = router;
    if (url->kind == REDIS_URL_CLUSTER) {
        router->owners = mem_new(SLOT_COUNT * sizeof(struct connection *));
    } else if (url->kind == REDIS_URL_SENTINEL) {
        router->sentinel =
            sentinel_open(loop, url, (struct sentinel_hooks){on_master, on_no_master, router});
    }
    return router;
}

static void on_closed(uv_handle_t *timer)
{
    free(timer->data);
}

void router_close(struct router *router)
{
    for (struct connection *next, *connection = LIST_FIRST(&router->connections); connection;
         connection = next) {
        next = LIST_NEXT(connection, siblings);
        connection_close(connection, NULL);
    }
    redis_request_free_all(&router->delayed);
    sentinel_close(router->sentinel);
    free((void *)router->owners);
    uv_close((uv_handle_t *)&router->timer, on_closed);
}

void router_send(struct router *router, struct redis_request *request, struct str key)
{
    request->slot = router->owners ? slot_of_key(key) : 0;
    route(router, request);
}
