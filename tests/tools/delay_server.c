/* A web server on loopback that answers after a given or random time. It keeps connections alive,
 * and takes requests without bodies, one at a time. */
#include <netinet/in.h>
#include <stdio.h>

#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/io/flags.h"
#include "common/io/service.h"

enum {
    MOST_HEAD_BYTES = 4096,
    MOST_HOSTS = 10000,
    WANTED_FILES = 1 << 20
};

#define ANSWER(status, length, body)                                                               \
    "HTTP/1.1 " status "\r\nContent-Type: text/plain\r\nContent-Length: " #length "\r\n\r\n" body

static const struct flag FLAGS[] = {
    {"port", 0, "N", "the port (any free one)", false},
    {"hosts", 0, "N", "listen on N addresses of loopback (1)", false},
    {"first", 0, "N", "begin with the Nth of them (1, which is 127.0.0.1)", false},
    {"delay", 0, "D", "the wait before each answer (0)", false},
    {"jitter", 0, "D", "the most that is added to it at random (0)", false},
    {0},
};

static const struct usage USAGE = {
    .synopsis = "delay_server [OPTION...]",
    .summary = "Prints its port, and answers late. A query such as ?delay=2s&jitter=50ms overrides "
               "the flags.",
    .tables = {FLAGS},
};

struct wait {
    int64_t delay_ms, jitter_ms;
};

struct server {
    struct service service;
    struct wait wait;
    int64_t first;
    unsigned short seed[3];
    uv_tcp_t listeners[MOST_HOSTS];
};

/* Its handles point to it; no other handle of these types points anywhere. */
struct peer {
    uv_tcp_t tcp;
    uv_timer_t timer;
    size_t len;
    char head[MOST_HEAD_BYTES];
};

static void on_timer_closed(uv_handle_t *timer)
{
    free(timer->data);
}

static void on_tcp_closed(uv_handle_t *tcp)
{
    struct peer *peer = tcp->data;
    uv_close((uv_handle_t *)&peer->timer, on_timer_closed);
}

static void hang_up(struct peer *peer)
{
    if (!uv_is_closing((uv_handle_t *)&peer->tcp)) {
        uv_timer_stop(&peer->timer);
        uv_close((uv_handle_t *)&peer->tcp, on_tcp_closed);
    }
}

static void answer(struct peer *peer, const char *text)
{
    uv_buf_t bytes = {.base = (char *)text, .len = strlen(text)};
    if (uv_try_write((uv_stream_t *)&peer->tcp, &bytes, 1) != (int)bytes.len) {
        hang_up(peer);
    }
}

static void on_due(uv_timer_t *timer)
{
    answer(timer->data, ANSWER("200 OK", 3, "ok\n"));
}

static bool read_query(struct str query, struct wait *wait)
{
    struct error ignored;
    while (query.ptr) {
        struct str value = str_cut(&query, '&');
        struct str name = str_cut(&value, '=');
        int64_t *ms = str_is(name, "delay")    ? &wait->delay_ms
                      : str_is(name, "jitter") ? &wait->jitter_ms
                                               : NULL;
        if (ms && !units_parse_duration(value, ms, &ignored)) {
            return false;
        }
    }
    return true;
}

static void take_request(struct peer *peer, struct str head)
{
    struct server *server = peer->tcp.loop->data;
    struct wait wait = server->wait;
    str_cut(&head, ' ');
    struct str query = str_cut(&head, ' ');
    if (str_is(str_cut(&query, '?'), "/robots.txt")) {
        answer(peer, ANSWER("404 Not Found", 0, ""));
        return;
    }
    if (!read_query(query, &wait)) {
        answer(peer, ANSWER("400 Bad Request", 15, "not a duration\n"));
        return;
    }
    int64_t ms = wait.delay_ms + nrand48(server->seed) % (wait.jitter_ms + 1);
    /* The loop's clock is rounded down, and no answer may be early. */
    uv_update_time(peer->tcp.loop);
    uv_timer_start(&peer->timer, on_due, (uint64_t)(ms ? ms + 1 : 0), 0);
}

static void on_alloc(uv_handle_t *tcp, size_t suggested, uv_buf_t *room)
{
    struct peer *peer = tcp->data;
    (void)suggested;
    *room = (uv_buf_t){.base = peer->head + peer->len, .len = sizeof peer->head - peer->len};
}

static void on_read(uv_stream_t *tcp, ssize_t count, const uv_buf_t *room)
{
    struct peer *peer = tcp->data;
    (void)room;
    if (count < 0) {
        hang_up(peer);
        return;
    }
    peer->len += (size_t)count;
    struct str head = {peer->head, peer->len};
    if (str_ends(head, "\r\n\r\n")) {
        peer->len = 0;
        take_request(peer, head);
    }
}

static void on_connection(uv_stream_t *listener, int status)
{
    if (status < 0) {
        return;
    }
    struct peer *peer = mem_new(sizeof *peer);
    uv_tcp_init(listener->loop, &peer->tcp);
    uv_timer_init(listener->loop, &peer->timer);
    peer->tcp.data = peer->timer.data = peer;
    if (uv_accept(listener, (uv_stream_t *)&peer->tcp) < 0 ||
        uv_read_start((uv_stream_t *)&peer->tcp, on_alloc, on_read) < 0) {
        hang_up(peer);
    }
}

/* Listens on the `host`th of its addresses. A `*port` of 0 becomes the one that was chosen. */
static bool listen_on(struct server *server, int64_t host, int64_t *port, struct error *err)
{
    uv_tcp_t *listener = &server->listeners[host - 1];
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)*port),
        .sin_addr = {htonl(INADDR_LOOPBACK + (uint32_t)(server->first + host - 2))}};
    uv_tcp_init(&server->service.loop, listener);
    int status = uv_tcp_bind(listener, (struct sockaddr *)&address, 0);
    status = status < 0 ? status : uv_listen((uv_stream_t *)listener, UINT16_MAX, on_connection);
    if (status < 0) {
        return error_set(err, "listen on address %d of loopback: %s", (int)host,
                         uv_strerror(status));
    }
    uv_tcp_getsockname(listener, (struct sockaddr *)&address, &(int){sizeof address});
    *port = ntohs(address.sin_port);
    return true;
}

static void close_tcp(uv_handle_t *handle, void *context)
{
    (void)context;
    if (handle->type == UV_TCP && handle->data) {
        hang_up(handle->data);
    } else if (handle->type == UV_TCP) {
        uv_close(handle, NULL);
    }
}

static void on_drain(void *service)
{
    service_stop(service);
}

static int serve(struct server *server, int64_t hosts, int64_t port)
{
    struct error err;
    bool ok = true;
    service_raise_file_limit(WANTED_FILES);
    service_init(&server->service, on_drain, &server->service);
    server->service.loop.data = server;
    for (int64_t host = 1; ok && host <= hosts; host++) {
        ok = listen_on(server, host, &port, &err);
    }
    if (ok) {
        printf("%d\n", (int)port);
        fflush(stdout);
        service_run(&server->service);
    }
    uv_walk(&server->service.loop, close_tcp, NULL);
    service_clear(&server->service);
    return ok ? EXIT_DONE : exit_failed(&err);
}

static int run(const struct flags *flags)
{
    struct server server = {.first = 1};
    struct error err;
    int64_t port = 0;
    int64_t hosts = 1;
    if (!flags_number(flags, "port", units_parse_count, &port, &err) ||
        !flags_number(flags, "hosts", units_parse_count, &hosts, &err) ||
        !flags_number(flags, "first", units_parse_count, &server.first, &err) ||
        !flags_number(flags, "delay", units_parse_duration, &server.wait.delay_ms, &err) ||
        !flags_number(flags, "jitter", units_parse_duration, &server.wait.jitter_ms, &err)) {
        return exit_usage(&err);
    }
    if (port > UINT16_MAX || hosts < 1 || hosts > MOST_HOSTS || server.first < 1 ||
        server.first > MOST_HOSTS) {
        return exit_usage(
            &(struct error){"--port goes up to 65535, and --hosts and --first from 1 to 10000"});
    }
    return serve(&server, hosts, port);
}

int main(int argc, char **argv)
{
    struct flags flags;
    int code;
    if (flags_parse(&flags, &USAGE, argc, argv, &code)) {
        code = run(&flags);
    }
    flags_clear(&flags);
    return code;
}
