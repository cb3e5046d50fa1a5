#include "common/queue/capture_ring.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "common/core/base/mem.h"

enum {
    LEAST_BYTES = 2 << 10, /* a smaller capture costs Redis less than the calls to the system do */
    MOST_BYTES = 4 << 20,
    SPARE_BYTES = 2 * MOST_BYTES,
    MOST_BACKLOG_BYTES = 256 << 20
};

struct place {
    uint64_t at, len, digest;
};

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
    if (ring->fd >= 0) {
        close(ring->fd);
    }
}

void capture_ring_begin_writing(struct capture_ring *ring)
{
    ring->is_writer = ring->is_writer || (ring->fd >= 0 && flock(ring->fd, LOCK_EX | LOCK_NB) == 0);
}

bool capture_ring_put(struct capture_ring *ring, struct str capture, int64_t max_backlog,
                      struct capture_handle *handle)
{
    if (!ring->is_writer || capture.len < LEAST_BYTES || capture.len > MOST_BYTES ||
        max_backlog > MOST_BACKLOG_BYTES) {
        return false;
    }
    int64_t at = ring->head + (int64_t)capture.len > max_backlog + SPARE_BYTES ? 0 : ring->head;
    if (pwrite(ring->fd, capture.ptr, capture.len, at) != (ssize_t)capture.len) {
        return false;
    }
    struct place place = {(uint64_t)at, capture.len, XXH3_64bits(capture.ptr, capture.len)};
    ring->head = at + (int64_t)capture.len;
    handle->bytes[0] = '\0';
    memcpy(handle->bytes + 1, &place, sizeof place);
    return true;
}

static struct place place_of(struct str value)
{
    struct place place = {0};
    if (value.len == sizeof(struct capture_handle) && value.ptr[0] == '\0') {
        memcpy(&place, value.ptr + 1, sizeof place);
    }
    return place;
}

size_t capture_ring_length(struct str value)
{
    uint64_t len = place_of(value).len;
    return len <= MOST_BYTES ? len : 0;
}

bool capture_ring_get(const struct capture_ring *ring, struct str handle, char *out)
{
    struct place place = place_of(handle);
    return pread(ring->fd, out, place.len, (off_t)place.at) == (ssize_t)place.len &&
           XXH3_64bits(out, place.len) == place.digest;
}
