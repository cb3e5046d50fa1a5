#include "fetcher/http/race.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/core/base/mem.h"

enum {
    HEAD_START_MS = 250, /* of each address over the next */
    MOST_SOCKETS = 4     /* at once; a further one replaces the oldest */
};

struct watcher {
    uv_poll_t poll;
    struct race *race;
    struct str address;
    int fd;
    size_t slot;
};

struct race {
    uv_timer_t timer;
    struct str untried; /* absent once all have been tried */
    uint16_t port;
    uint64_t head_start_ms;
    struct watcher *watchers[MOST_SOCKETS];
    size_t started, waiting;
    struct str failed_address;
    int failure;
    race_end_fn *on_end;
    void *context;
};

static void on_closed(uv_handle_t *handle)
{
    free(handle);
}

/* Frees the watcher, and returns its socket. */
static int unwatch(struct watcher *watcher)
{
    watcher->race->watchers[watcher->slot] = NULL;
    watcher->race->waiting--;
    uv_close((uv_handle_t *)watcher, on_closed);
    return watcher->fd;
}

void race_cancel(struct race *race)
{
    for (size_t i = 0; i < MOST_SOCKETS; i++) {
        if (race->watchers[i]) {
            close(unwatch(race->watchers[i]));
        }
    }
    uv_close((uv_handle_t *)race, on_closed);
}

static void end(struct race *race, int fd, struct str address)
{
    race_cancel(race); /* The loop frees it on a later turn. */
    race->on_end(race->context, fd, address);
}

/* Returns a socket that is connecting, or a negated errno. */
static int begin_connecting(struct str address, uint16_t port)
{
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
    } to;
    bool is_ipv6 = str_starts(address, "[");
    char *text = str_dup(is_ipv6 ? str_skip(str_head(address, address.len - 1), 1) : address);
    int status = is_ipv6 ? uv_ip6_addr(text, port, &to.ipv6) : uv_ip4_addr(text, port, &to.ipv4);
    free(text);
    if (status < 0) {
        return status;
    }
    int fd = socket(to.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return -errno;
    }
    if (connect(fd, &to.any, sizeof to) != 0 && errno != EINPROGRESS) {
        status = -errno;
        close(fd);
        return status;
    }
    return fd;
}

static void on_socket_ready(uv_poll_t *poll, int status, int events);

static void watch(struct race *race, int fd, struct str address)
{
    size_t slot = race->started++ % MOST_SOCKETS;
    if (race->watchers[slot]) {
        close(unwatch(race->watchers[slot]));
    }
    struct watcher *watcher = race->watchers[slot] = mem_new(sizeof *watcher);
    *watcher = (struct watcher){.race = race, .address = address, .fd = fd, .slot = slot};
    race->waiting++;
    uv_poll_init_socket(race->timer.loop, &watcher->poll, fd);
    uv_poll_start(&watcher->poll, UV_WRITABLE, on_socket_ready);
}

static void on_next_address(uv_timer_t *timer)
{
    struct race *race = (struct race *)timer;
    while (race->untried.ptr) {
        struct str address = str_cut(&race->untried, ',');
        int fd = begin_connecting(address, race->port);
        if (fd >= 0) {
            watch(race, fd, address);
            uv_timer_start(timer, on_next_address, race->head_start_ms, 0);
            return;
        }
        /* A server's refusal says more than this machine's lack of a route, as for IPv6. */
        if (!race->failure) {
            race->failure = fd;
            race->failed_address = address;
        }
    }
    if (race->waiting == 0) {
        end(race, race->failure, race->failed_address);
    }
}

static void on_socket_ready(uv_poll_t *poll, int status, int events)
{
    struct watcher *watcher = (struct watcher *)poll;
    struct race *race = watcher->race;
    struct str address = watcher->address;
    int fd = unwatch(watcher);
    int error = 0;
    (void)events;
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    if (!error && status == 0) {
        end(race, fd, address);
        return;
    }
    close(fd);
    race->failure = error ? -error : status;
    race->failed_address = address;
    on_next_address(&race->timer);
}

struct race *race_start(uv_loop_t *loop, struct str addresses, uint16_t port, int64_t time_ms,
                        race_end_fn *on_end, void *context)
{
    int64_t count = 1;
    for (size_t i = 0; i < addresses.len; i++) {
        count += addresses.ptr[i] == ',';
    }
    struct race *race = mem_new(sizeof *race);
    *race = (struct race){
        .untried = addresses,
        .port = port,
        .head_start_ms = (uint64_t)MAX(1, MIN(HEAD_START_MS, time_ms / 2 / count)),
        .on_end = on_end,
        .context = context,
    };
    uv_timer_init(loop, &race->timer);
    uv_timer_start(&race->timer, on_next_address, 0, 0);
    return race;
}
