#include "fetcher/http/resolver.h"

#include <ares.h>
#include <sys/param.h>
#include <xxhash.h>

#include "common/core/base/buf.h"
#include "common/core/base/mem.h"

enum {
    CACHE_SLOTS = 1 << 16,
    MOST_PER_FAMILY = 8,
    SHORTEST_TTL_S = 5,
    LONGEST_TTL_S = 300,
    QUERY_TIMEOUT_MS = 1000, /* doubled for each round of tries */
    QUERY_TRIES = 3,
    TIMEOUT_CHECK_MS = 200,
};

/* A host name. It is freed once it is neither in the cache nor being asked for. */
struct name {
    struct resolver *resolver;
    char *host;
    struct buf addresses;
    uint64_t expires_ms;
    bool cached, asking;
    LIST_HEAD(, lookup) lookups;
};

struct watcher {
    uv_poll_t poll;
    LIST_ENTRY(watcher) link;
    ares_socket_t fd;
    struct resolver *resolver;
};

struct resolver {
    uv_timer_t timer;
    ares_channel channel;
    size_t asking; /* queries under way */
    LIST_HEAD(, watcher) watchers;
    struct name *cache[CACHE_SLOTS];
};

static void free_if_unused(struct name *name)
{
    if (!name->cached && !name->asking) {
        buf_clear(&name->addresses);
        free(name->host);
        free(name);
    }
}

static void evict(struct name *name)
{
    if (name) {
        name->cached = false;
        free_if_unused(name);
    }
}

static void on_closed(uv_handle_t *handle)
{
    free(handle);
}

static void on_socket_ready(uv_poll_t *poll, int status, int events)
{
    struct watcher *watcher = (struct watcher *)poll;
    ares_process_fd(watcher->resolver->channel,
                    status < 0 || events & UV_READABLE ? watcher->fd : ARES_SOCKET_BAD,
                    events & UV_WRITABLE ? watcher->fd : ARES_SOCKET_BAD);
}

static void on_socket_state(void *context, ares_socket_t fd, int readable, int writable)
{
    struct resolver *resolver = context;
    struct watcher *watcher = LIST_FIRST(&resolver->watchers);
    while (watcher && watcher->fd != fd) {
        watcher = LIST_NEXT(watcher, link);
    }
    if (!watcher) {
        watcher = mem_new(sizeof *watcher);
        *watcher = (struct watcher){.fd = fd, .resolver = resolver};
        uv_poll_init_socket(resolver->timer.loop, &watcher->poll, fd);
        LIST_INSERT_HEAD(&resolver->watchers, watcher, link);
    }
    if (readable || writable) {
        uv_poll_start(&watcher->poll, (readable ? UV_READABLE : 0) | (writable ? UV_WRITABLE : 0),
                      on_socket_ready);
    } else {
        LIST_REMOVE(watcher, link);
        uv_close((uv_handle_t *)watcher, on_closed);
    }
}

static void on_timeout_check(uv_timer_t *timer)
{
    ares_process_fd(((struct resolver *)timer)->channel, ARES_SOCKET_BAD, ARES_SOCKET_BAD);
}

struct resolver *resolver_new(uv_loop_t *loop, const char *server, struct error *err)
{
    struct resolver *resolver = mem_new(sizeof *resolver);
    /* A URL's host is absolute: the machine's search domains must not complete it. c-ares 1.18
     * ignores the flag for that in ares_getaddrinfo(), so the list of domains is emptied too. */
    struct ares_options options = {.flags = ARES_FLAG_NOSEARCH | ARES_FLAG_NOALIASES,
                                   .ndomains = 0,
                                   .timeout = QUERY_TIMEOUT_MS,
                                   .tries = QUERY_TRIES,
                                   .socket_receive_buffer_size = 4 << 20,
                                   .sock_state_cb = on_socket_state,
                                   .sock_state_cb_data = resolver};
    int status =
        ares_init_options(&resolver->channel, &options,
                          ARES_OPT_FLAGS | ARES_OPT_DOMAINS | ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES |
                              ARES_OPT_SOCK_RCVBUF | ARES_OPT_SOCK_STATE_CB);
    if (status != ARES_SUCCESS) {
        error_set(err, "cannot set up DNS: %s", ares_strerror(status));
        free(resolver);
        return NULL;
    }
    uv_timer_init(loop, &resolver->timer);
    if (server && ares_set_servers_ports_csv(resolver->channel, server) != ARES_SUCCESS) {
        error_set(err, "--dns-server: \"%s\" is not ADDR:PORT, such as 127.0.0.1:53", server);
        resolver_free(resolver);
        return NULL;
    }
    return resolver;
}

void resolver_free(struct resolver *resolver)
{
    ares_destroy(resolver->channel);
    for (size_t i = 0; i < CACHE_SLOTS; i++) {
        evict(resolver->cache[i]);
    }
    uv_close((uv_handle_t *)&resolver->timer, on_closed);
}

static const struct ares_addrinfo_node *first_of_family(const struct ares_addrinfo_node *node,
                                                        int family)
{
    while (node && node->ai_family != family) {
        node = node->ai_next;
    }
    return node;
}

/* Appends the addresses to `out`, and returns for how many seconds they may be cached. The families
 * take turns, since either may be out of this machine's reach (RFC 8305, section 4). */
static int list_addresses(const struct ares_addrinfo_node *nodes, struct buf *out)
{
    const struct ares_addrinfo_node *next[] = {first_of_family(nodes, AF_INET),
                                               first_of_family(nodes, AF_INET6)};
    int ttl_s = LONGEST_TTL_S;
    for (size_t turn = 0; turn < COUNT_OF(next) * MOST_PER_FAMILY; turn++) {
        const struct ares_addrinfo_node *node = next[turn % COUNT_OF(next)];
        if (node) {
            char text[INET6_ADDRSTRLEN];
            uv_ip_name(node->ai_addr, text, sizeof text);
            buf_printf(out, node->ai_family == AF_INET6 ? "%s[%s]" : "%s%s", out->len ? "," : "",
                       text);
            ttl_s = MIN(ttl_s, node->ai_ttl);
            next[turn % COUNT_OF(next)] = first_of_family(node->ai_next, node->ai_family);
        }
    }
    return MAX(ttl_s, SHORTEST_TTL_S);
}

static void on_answer(void *context, int status, int timeouts, struct ares_addrinfo *answer)
{
    struct name *name = context;
    struct resolver *resolver = name->resolver;
    (void)timeouts;
    if (answer && answer->nodes) {
        uint64_t ttl_ms = (uint64_t)list_addresses(answer->nodes, &name->addresses) * 1000;
        name->expires_ms = uv_now(resolver->timer.loop) + ttl_ms;
    }
    if (answer) {
        ares_freeaddrinfo(answer);
    }
    for (struct lookup *lookup; (lookup = LIST_FIRST(&name->lookups));) {
        resolver_cancel(lookup);
        lookup->on_resolved(lookup, name->addresses.len ? name->addresses.ptr : NULL,
                            ares_strerror(status == ARES_SUCCESS ? ARES_ENODATA : status));
    }
    name->asking = false;
    free_if_unused(name);
    if (--resolver->asking == 0) {
        uv_timer_stop(&resolver->timer);
    }
}

void resolver_ask(struct resolver *resolver, struct str host, struct lookup *lookup)
{
    struct name **slot = &resolver->cache[XXH3_64bits(host.ptr, host.len) % CACHE_SLOTS];
    struct name *name = *slot && str_is(host, (*slot)->host) ? *slot : NULL;
    if (name && name->expires_ms > uv_now(resolver->timer.loop)) {
        lookup->on_resolved(lookup, name->addresses.ptr, NULL);
        return;
    }
    bool is_new = !name || !name->asking;
    if (is_new) {
        evict(*slot);
        name = *slot = mem_new(sizeof *name);
        *name = (struct name){
            .resolver = resolver, .host = str_dup(host), .cached = true, .asking = true};
    }
    lookup->waiting = true;
    LIST_INSERT_HEAD(&name->lookups, lookup, link);
    if (!is_new) {
        return;
    }
    if (resolver->asking++ == 0) {
        uv_timer_start(&resolver->timer, on_timeout_check, TIMEOUT_CHECK_MS, TIMEOUT_CHECK_MS);
    }
    /* Sorting would connect a socket to each address before the address guard has seen it. */
    struct ares_addrinfo_hints hints = {.ai_flags = ARES_AI_NOSORT, .ai_socktype = SOCK_STREAM};
    ares_getaddrinfo(resolver->channel, name->host, NULL, &hints, on_answer, name);
}

void resolver_cancel(struct lookup *lookup)
{
    if (lookup->waiting) {
        LIST_REMOVE(lookup, link);
        lookup->waiting = false;
    }
}
