#include "fetcher/http/multi.h"

#include <netinet/tcp.h>
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/core/base/mem.h"

enum {
    MULTI_COUNT = 64,
    BUSY_REQUESTS = 128, /* on one handle; further requests go to the next handle */
    SPARE_IDLE = 8,      /* idle connections that a handle may keep beyond its share */
    ALWAYS_KEPT = 1024,  /* with fewer connections open, none is closed for being idle */
    UNSENT_BYTES = 128 * 1024,
};

struct multi {
    uv_timer_t timer;
    struct multi_set *set;
    CURLM *handle;
    long requests;
    long lone_requests; /* those that must not share a connection */
    bool is_within_head;
};

/* libcurl stops watching a socket after each request and starts again for the next. To save system
 * calls, a socket stays in the kernel's poll set meanwhile. That is safe only for the sockets of
 * multi_set_adopt_socket(), since libcurl reports the closing of no others. */
struct watcher {
    uv_poll_t poll;
    struct multi *multi; /* NULL while libcurl is not watching it */
    curl_socket_t fd;
    int events;
};

struct multi_set {
    uv_loop_t *loop;
    multi_done_fn *on_done;
    long idle_per_multi, always_kept, open_sockets;
    struct multi *multis[MULTI_COUNT];
    struct slot {
        struct watcher *watcher;
        bool is_ours; /* multi_set_adopt_socket() was given it */
    } * slots;        /* by file descriptor */
    size_t slot_count;
};

static struct slot *slot_of(struct multi_set *set, curl_socket_t fd)
{
    size_t known = set->slot_count;
    set->slots = mem_grow(set->slots, &set->slot_count, (size_t)fd, sizeof *set->slots);
    memset(set->slots + known, 0, (set->slot_count - known) * sizeof *set->slots);
    return &set->slots[fd];
}

static void on_closed(uv_handle_t *handle)
{
    free(handle);
}

static void forget_socket(struct slot *slot)
{
    if (slot->watcher) {
        uv_close((uv_handle_t *)slot->watcher, on_closed);
    }
    *slot = (struct slot){0};
}

static void drive(struct multi *multi, curl_socket_t fd, int events)
{
    int ignored;
    multi->is_within_head = false;
    curl_multi_socket_action(multi->handle, fd, events, &ignored);
    /* A recent nghttp2 ends the whole session at a header that HTTP/2 forbids. libcurl sees that
     * only when it next reads, and the server need not give it anything to read. */
    if (multi->is_within_head && fd != CURL_SOCKET_TIMEOUT) {
        curl_multi_socket_action(multi->handle, fd, CURL_CSELECT_IN, &ignored);
    }
    for (CURLMsg *message; (message = curl_multi_info_read(multi->handle, &ignored));) {
        char *private_data;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private_data);
        multi->set->on_done(private_data, message->data.result);
    }
}

void multi_note_head(struct multi *multi, bool is_complete)
{
    multi->is_within_head = !is_complete;
}

static void on_socket_ready(uv_poll_t *poll, int status, int events);

static void watch(struct watcher *watcher, int events)
{
    if (events != watcher->events) {
        watcher->events = events;
        uv_poll_start(&watcher->poll, events, on_socket_ready);
    }
}

static void on_socket_ready(uv_poll_t *poll, int status, int events)
{
    struct watcher *watcher = (struct watcher *)poll;
    if (!watcher->multi) {
        watch(watcher, 0);
        return;
    }
    if (status < 0) {
        /* libuv has stopped the watch. Reading shows libcurl the error, after any last bytes. */
        events = watcher->events;
        watcher->events = 0;
        watch(watcher, events);
    }
    drive(watcher->multi, watcher->fd,
          (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
              (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static int on_socket_change(CURL *easy, curl_socket_t fd, int what, void *context, void *unused)
{
    struct multi *multi = context;
    struct slot *slot = slot_of(multi->set, fd);
    (void)easy;
    (void)unused;
    if (what == CURL_POLL_REMOVE) {
        if (slot->is_ours && slot->watcher) {
            slot->watcher->multi = NULL;
        } else if (!slot->is_ours) {
            forget_socket(slot);
        }
        return 0;
    }
    if (!slot->watcher) {
        slot->watcher = mem_new(sizeof *slot->watcher);
        slot->watcher->fd = fd;
        uv_poll_init_socket(multi->set->loop, &slot->watcher->poll, fd);
    }
    slot->watcher->multi = multi;
    watch(slot->watcher,
          (what & CURL_POLL_IN ? UV_READABLE : 0) | (what & CURL_POLL_OUT ? UV_WRITABLE : 0));
    return 0;
}

static void on_timer(uv_timer_t *timer)
{
    drive((struct multi *)timer, CURL_SOCKET_TIMEOUT, 0);
}

static int on_timer_change(CURLM *handle, long timeout_ms, void *context)
{
    struct multi *multi = context;
    (void)handle;
    if (timeout_ms < 0) {
        uv_timer_stop(&multi->timer);
    } else {
        uv_timer_start(&multi->timer, on_timer, (uint64_t)timeout_ms, 0);
    }
    return 0;
}

static struct multi *multi_new(struct multi_set *set)
{
    struct multi *multi = mem_new(sizeof *multi);
    multi->set = set;
    multi->handle = mem_check(curl_multi_init());
    uv_timer_init(set->loop, &multi->timer);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETFUNCTION, on_socket_change);
    curl_multi_setopt(multi->handle, CURLMOPT_SOCKETDATA, multi);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERFUNCTION, on_timer_change);
    curl_multi_setopt(multi->handle, CURLMOPT_TIMERDATA, multi);
    return multi;
}

struct multi_set *multi_set_new(uv_loop_t *loop, int64_t connections, int64_t idle,
                                multi_done_fn *on_done)
{
    struct multi_set *set = mem_new(sizeof *set);
    *set = (struct multi_set){.loop = loop,
                              .on_done = on_done,
                              .idle_per_multi = idle / MULTI_COUNT + SPARE_IDLE,
                              .always_kept = MIN(connections, ALWAYS_KEPT)};
    return set;
}

int64_t multi_set_files_needed(int64_t connections, int64_t idle)
{
    return connections + idle + MIN(connections, ALWAYS_KEPT) +
           MULTI_COUNT * (SPARE_IDLE + 2); /* libcurl opens two for each multi handle */
}

void multi_set_free(struct multi_set *set)
{
    for (size_t i = 0; i < MULTI_COUNT; i++) {
        if (set->multis[i]) {
            curl_multi_cleanup(set->multis[i]->handle);
            uv_close((uv_handle_t *)set->multis[i], on_closed);
        }
    }
    for (size_t fd = 0; fd < set->slot_count; fd++) {
        forget_socket(&set->slots[fd]);
    }
    free(set->slots);
    free(set);
}

void multi_set_adopt_socket(struct multi_set *set, curl_socket_t fd)
{
    /* Without this limit the kernel buffers a whole request body, which then seems written though
     * the server has not read it. */
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_BYTES}, sizeof(int));
    slot_of(set, fd)->is_ours = true;
    set->open_sockets++;
}

static int on_close_socket(void *context, curl_socket_t fd)
{
    struct multi_set *set = context;
    set->open_sockets--;
    forget_socket(slot_of(set, fd));
    return close(fd);
}

/* libcurl can only be told for a whole multi handle whether requests may share a connection. */
static void count_lone_requests(struct multi *multi, long change)
{
    multi->lone_requests += change;
    curl_multi_setopt(multi->handle, CURLMOPT_PIPELINING,
                      (long)(multi->lone_requests ? CURLPIPE_NOTHING : CURLPIPE_MULTIPLEX));
}

struct multi *multi_set_add(struct multi_set *set, CURL *easy, struct str host, bool is_alone)
{
    size_t index = XXH3_64bits(host.ptr, host.len) % MULTI_COUNT;
    for (size_t tries = 0; tries < MULTI_COUNT; tries++, index = (index + 1) % MULTI_COUNT) {
        if (!set->multis[index] || set->multis[index]->requests < BUSY_REQUESTS) {
            break;
        }
    }
    struct multi *multi = set->multis[index] =
        set->multis[index] ? set->multis[index] : multi_new(set);
    long kept = ++multi->requests + set->idle_per_multi;
    curl_multi_setopt(multi->handle, CURLMOPT_MAXCONNECTS,
                      set->open_sockets < set->always_kept ? MAX(kept, set->always_kept) : kept);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, on_close_socket);
    curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, set);
    if (is_alone) {
        count_lone_requests(multi, 1);
    }
    curl_multi_add_handle(multi->handle, easy);
    return multi;
}

void multi_remove(struct multi *multi, CURL *easy, bool is_alone)
{
    multi->requests--;
    if (is_alone) {
        count_lone_requests(multi, -1);
    }
    curl_multi_remove_handle(multi->handle, easy);
}
