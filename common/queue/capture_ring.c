#include "common/queue/capture_ring.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/uio.h>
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

static size_t bytes_for_ring(const struct capture_parcel *parcel)
{
    size_t len = parcel->value.len;
    return parcel->handle && len >= LEAST_BYTES && len <= MOST_BYTES ? len : 0;
}

static void make_handle(struct capture_ring *ring, struct capture_parcel *parcel)
{
    struct str capture = parcel->value;
    struct place place = {(uint64_t)ring->head, capture.len, XXH3_64bits(capture.ptr, capture.len)};
    ring->head += (int64_t)capture.len;
    parcel->handle->bytes[0] = '\0';
    memcpy(parcel->handle->bytes + 1, &place, sizeof place);
    parcel->value = (struct str){parcel->handle->bytes, sizeof parcel->handle->bytes};
}

/* Writes the first parcels, as far as they fit before `end`. Returns how many it has dealt with. */
static size_t put_before(struct capture_ring *ring, struct capture_parcel *parcels, size_t count,
                         int64_t end)
{
    struct iovec parts[IOV_MAX];
    size_t taken = 0;
    int64_t bytes = 0;
    for (; taken < count && taken < COUNT_OF(parts); taken++) {
        size_t len = bytes_for_ring(&parcels[taken]);
        if (ring->head + bytes + (int64_t)len > end) {
            break;
        }
        parts[taken] = (struct iovec){(void *)parcels[taken].value.ptr, len};
        bytes += (int64_t)len;
    }
    bool is_written = bytes && pwritev(ring->fd, parts, (int)taken, ring->head) == bytes;
    for (size_t i = 0; is_written && i < taken; i++) {
        if (parts[i].iov_len) {
            make_handle(ring, &parcels[i]);
        }
    }
    return taken;
}

void capture_ring_put(struct capture_ring *ring, struct capture_parcel *parcels, size_t count,
                      int64_t max_backlog)
{
    for (size_t done = 0; ring->is_writer && max_backlog <= MOST_BACKLOG_BYTES && done < count;) {
        size_t taken = put_before(ring, parcels + done, count - done, max_backlog + SPARE_BYTES);
        ring->head = taken ? ring->head : 0;
        done += taken;
    }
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
