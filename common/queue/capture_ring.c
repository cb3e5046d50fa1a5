#include "common/queue/capture_ring.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"

/* While the backlog is small and is read in order, the writer keeps to a short lap at the start of
 * the file, which takes less of the system's memory. The long lap lies behind it. */
enum {
    LEAST_BYTES = 2 << 10, /* a smaller capture costs Redis less than the calls to the system do */
    MOST_BYTES = 4 << 20,
    SPARE_BYTES = 2 * MOST_BYTES, /* by which a lap is longer than the backlog that it is for */
    SMALL_BACKLOG_BYTES = 16 << 20,
    SHORT_LAP_BYTES = SMALL_BACKLOG_BYTES + SPARE_BYTES,
    MOST_UNDELIVERED_BYTES = 16 << 20, /* that a fetcher may have in the ring beside the backlog */
    MOST_BACKLOG_BYTES = 256 << 20,
    WRITE_BYTES = 256 << 10 /* one write for many captures costs the system far less */
};

struct place {
    int64_t at, len, digest;
};

static int64_t digest_of(struct str bytes)
{
    return (int64_t)(XXH3_64bits(bytes.ptr, bytes.len) >> 1);
}

void capture_ring_open(struct capture_ring *ring, const struct endpoint *endpoint)
{
    const char *socket = endpoint->redis.path;
    *ring = (struct capture_ring){.fd = -1};
    if (socket && str_ends(str_of(socket), "/redis.sock")) {
        char *path =
            mem_printf("%.*s" CAPTURE_RING_FILE, (int)(strrchr(socket, '/') + 1 - socket), socket);
        ring->fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
        free(path);
    }
}

void capture_ring_close(struct capture_ring *ring)
{
    capture_ring_flush(ring);
    if (ring->fd >= 0) {
        close(ring->fd);
    }
}

void capture_ring_begin_writing(struct capture_ring *ring)
{
    ring->is_writer = ring->is_writer || (ring->fd >= 0 && flock(ring->fd, LOCK_EX | LOCK_NB) == 0);
}

void capture_ring_flush(struct capture_ring *ring)
{
    struct iovec parts[CAPTURE_RING_MOST_WAITING];
    size_t count = ring->waiting_count;
    for (size_t i = 0; i < count; i++) {
        parts[i] = (struct iovec){ring->waiting[i].ptr, ring->waiting[i].len};
    }
    if (count && pwritev(ring->fd, parts, (int)count, ring->waiting_at) != ring->waiting_bytes) {
        ring->has_failed = true;
    }
    for (size_t i = 0; i < count; i++) {
        buf_clear(&ring->waiting[i]);
    }
    ring->waiting_count = 0;
    ring->waiting_bytes = 0;
}

/* Returns where in the file the next `len` bytes go. */
static int64_t take_room(struct capture_ring *ring, int64_t len, int64_t backlog,
                         int64_t max_backlog)
{
    bool is_long = backlog > SMALL_BACKLOG_BYTES || !ring->is_read_in_order;
    int64_t *head = &ring->heads[is_long];
    int64_t lap = is_long ? max_backlog + MOST_UNDELIVERED_BYTES + SPARE_BYTES : SHORT_LAP_BYTES;
    *head = (*head + len > lap ? 0 : *head) + len;
    return (is_long ? SHORT_LAP_BYTES : 0) + *head - len;
}

static char *name_of(struct place place)
{
    struct buf name = {0};
    buf_add_char(&name, '@');
    buf_add_int(&name, place.at);
    buf_add_char(&name, ',');
    buf_add_int(&name, place.len);
    buf_add_char(&name, ',');
    buf_add_int(&name, place.digest);
    return buf_take(&name);
}

char *capture_ring_put(struct capture_ring *ring, struct buf *capture, int64_t backlog,
                       int64_t max_backlog)
{
    int64_t len = (int64_t)capture->len;
    if (!ring->is_writer || ring->has_failed || len < LEAST_BYTES || len > MOST_BYTES ||
        max_backlog > MOST_BACKLOG_BYTES || backlog > max_backlog + MOST_UNDELIVERED_BYTES) {
        return NULL;
    }
    struct place place = {take_room(ring, len, backlog, max_backlog), len,
                          digest_of(buf_str(capture))};
    if (place.at != ring->waiting_at + ring->waiting_bytes) {
        capture_ring_flush(ring);
        ring->waiting_at = place.at;
    }
    ring->waiting[ring->waiting_count++] = *capture;
    ring->waiting_bytes += len;
    *capture = (struct buf){0};
    if (ring->waiting_count == CAPTURE_RING_MOST_WAITING || ring->waiting_bytes >= WRITE_BYTES) {
        capture_ring_flush(ring);
    }
    return name_of(place);
}

static struct place place_of(const char *name)
{
    struct place place = {0};
    if (name && capture_ring_names(name)) {
        struct str rest = str_of(name + 1);
        place.at = json_text_int(str_cut(&rest, ','));
        place.len = json_text_int(str_cut(&rest, ','));
        place.digest = json_text_int(rest);
    }
    return place.len > 0 && place.len <= MOST_BYTES ? place : (struct place){0};
}

size_t capture_ring_length(const char *name)
{
    return (size_t)place_of(name).len;
}

bool capture_ring_get(const struct capture_ring *ring, const char *name, struct buf *out)
{
    struct place place = place_of(name);
    size_t len = (size_t)place.len;
    char *bytes = buf_reserve(out, len);
    bool is_there = pread(ring->fd, bytes, len, place.at) == place.len &&
                    digest_of((struct str){bytes, len}) == place.digest;
    buf_commit(out, is_there ? len : 0);
    return is_there;
}
