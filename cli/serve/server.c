#include "cli/serve/server.h"

#include <sys/param.h>
#include <unistd.h>

#include "cli/serve/access.h"
#include "common/core/base/mem.h"
#include "common/io/service.h"

enum {
    MOST_CONNECTIONS = 20000,
    SPARE_FILES = 64,
    SILENCE_S = 75
};

struct mount {
    const struct route *routes;
    void *context;
};

struct server {
    struct MHD_Daemon *daemon;
    const struct listener *listener;
    struct exchange_pool pool;
    struct mount *mounts;
    size_t mount_count, mount_capacity;

    /* The three reasons to run the daemon: its sockets, its timeout, and work that is ready. */
    uv_poll_t poll;
    uv_timer_t timer;
    uv_idle_t idle;
    int open_handles;

    bool draining;
    void (*on_drained)(void *context);
    void *context;
};

static void run(struct server *server);

static void on_poll(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    run(poll->data);
}

static void on_timer(uv_timer_t *timer)
{
    run(timer->data);
}

static void on_idle(uv_idle_t *idle)
{
    run(idle->data);
}

static void run_soon(struct exchange_pool *pool)
{
    uv_idle_start(&CONTAINER_OF(pool, struct server, pool)->idle, on_idle);
}

static void run(struct server *server)
{
    MHD_UNSIGNED_LONG_LONG wait_ms = 0;
    uv_idle_stop(&server->idle);
    uv_timer_stop(&server->timer);
    MHD_run(server->daemon);
    bool has_timeout = MHD_get_timeout(server->daemon, &wait_ms) == MHD_YES;
    if (has_timeout && wait_ms) {
        uv_timer_start(&server->timer, on_timer, wait_ms, 0);
    } else if (has_timeout) {
        run_soon(&server->pool);
    }
    if (server->on_drained && !server->pool.count) {
        server->on_drained(server->context);
        server->on_drained = NULL;
    }
}

static bool has_access(const struct server *server, struct exchange *exchange, const char *method,
                       enum route_access access)
{
    struct access_request request = {
        .method = str_of(method),
        .host = exchange_header(exchange, "Host"),
        .origin = exchange_header(exchange, "Origin"),
        .sec_fetch_site = exchange_header(exchange, "Sec-Fetch-Site"),
        .authorization = exchange_header(exchange, "Authorization"),
    };
    struct error why;
    const struct listener *listener = server->listener;
    bool is_sensitive = access == ROUTE_PRIVATE || !access_only_reads(&request);
    const char *token =
        *listener->made_token && is_sensitive ? listener->made_token : listener->token;
    enum access_decision verdict = access_decide(&request, token, &why);
    if (verdict == ACCESS_UNAUTHORIZED && access == ROUTE_PUBLIC) {
        return true;
    }
    if (verdict == ACCESS_UNAUTHORIZED) {
        exchange_add_header(exchange, "WWW-Authenticate", "Bearer");
        exchange_fail(exchange, verdict, "unauthorized", why.text);
    } else if (verdict == ACCESS_FORBIDDEN) {
        exchange_fail(exchange, verdict, "forbidden", why.text);
    }
    return verdict == ACCESS_GRANTED;
}

static const struct route *find_route(const struct server *server, const char *path, void **context)
{
    for (size_t i = 0; i < server->mount_count; i++) {
        for (const struct route *route = server->mounts[i].routes; route->path; route++) {
            if (strcmp(route->path, path) == 0) {
                *context = server->mounts[i].context;
                return route;
            }
        }
    }
    return NULL;
}

static void dispatch(const struct server *server, struct exchange *exchange, const char *method,
                     const char *path)
{
    struct error why;
    void *context = NULL;
    const struct route *route = find_route(server, path, &context);
    if (!has_access(server, exchange, method, route ? route->access : ROUTE_PROTECTED)) {
        return;
    }
    if (server->draining) {
        exchange_add_header(exchange, "Connection", "close");
        exchange_fail(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable",
                      "the server is stopping");
    } else if (!route) {
        error_set(&why, "there is nothing at %.100s", path);
        exchange_fail(exchange, MHD_HTTP_NOT_FOUND, "not_found", why.text);
    } else if (strcmp(route->method, method) != 0) {
        error_set(&why, "%s takes %s", route->path, route->method);
        exchange_add_header(exchange, "Allow", route->method);
        exchange_fail(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "wrong_method", why.text);
    } else {
        exchange_accept(exchange, route->most_body_bytes, route->handle, context);
    }
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_len, void **exchange)
{
    struct server *server = context;
    (void)version;
    if (*exchange) {
        struct str taken = {piece, *piece_len};
        *piece_len = 0;
        return exchange_advance(*exchange, taken);
    }
    *exchange = exchange_new(&server->pool, connection);
    dispatch(server, *exchange, method, path);
    return MHD_YES;
}

static void on_request_ended(void *context, struct MHD_Connection *connection, void **exchange,
                             enum MHD_RequestTerminationCode how)
{
    (void)context;
    (void)connection;
    (void)how;
    if (*exchange) {
        exchange_free(*exchange);
        *exchange = NULL;
    }
}

/* A daemon at its limit of connections listens again only in the run after one has closed. */
static void on_connection(void *pool, struct MHD_Connection *connection, void **unused,
                          enum MHD_ConnectionNotificationCode event)
{
    (void)connection;
    (void)unused;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        run_soon(pool);
    }
}

static struct MHD_Daemon *start_daemon(struct server *server, int socket)
{
    int64_t files = service_raise_file_limit(MOST_CONNECTIONS + SPARE_FILES);
    unsigned connections = (unsigned)MIN(MAX(files - SPARE_FILES, 1), MOST_CONNECTIONS);
    return MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request,
                            server, MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_CONNECTION_LIMIT,
                            connections, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)SILENCE_S,
                            MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, NULL,
                            MHD_OPTION_NOTIFY_CONNECTION, on_connection, &server->pool,
                            MHD_OPTION_END);
}

static void join_loop(struct server *server, uv_loop_t *loop)
{
    uv_poll_init(loop, &server->poll,
                 MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &server->timer);
    uv_idle_init(loop, &server->idle);
    server->poll.data = server->timer.data = server->idle.data = server;
    server->open_handles = 3;
    uv_poll_start(&server->poll, UV_READABLE, on_poll);
    run_soon(&server->pool);
}

struct server *server_open(uv_loop_t *loop, const struct listener *listener, struct error *err)
{
    int socket = listener_open(listener, err);
    if (socket < 0) {
        return NULL;
    }
    struct server *server = mem_new(sizeof *server);
    server->listener = listener;
    server->pool = (struct exchange_pool){.loop = loop, .on_change = run_soon};
    server->daemon = start_daemon(server, socket);
    if (!server->daemon) {
        error_set(err, "libmicrohttpd cannot start a server with epoll");
        free(server);
        return NULL;
    }
    join_loop(server, loop);
    return server;
}

void server_mount(struct server *server, const struct route *routes, void *context)
{
    server->mounts = mem_grow(server->mounts, &server->mount_capacity, server->mount_count,
                              sizeof *server->mounts);
    server->mounts[server->mount_count++] = (struct mount){routes, context};
}

void server_drain(struct server *server, void (*on_drained)(void *context), void *context)
{
    server->draining = true;
    server->on_drained = on_drained;
    server->context = context;
    close(MHD_quiesce_daemon(server->daemon));
    run_soon(&server->pool);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct server *server = handle->data;
    if (--server->open_handles == 0) {
        free(server->mounts);
        free(server);
    }
}

void server_close(struct server *server)
{
    uv_close((uv_handle_t *)&server->poll, on_handle_closed);
    MHD_stop_daemon(server->daemon);
    uv_close((uv_handle_t *)&server->timer, on_handle_closed);
    uv_close((uv_handle_t *)&server->idle, on_handle_closed);
}
