/* A file beside the socket of a crawl folder's Redis, through which its daemons pass captures.
 * Redis is then spared copying the bytes in and out.
 *
 * One fetcher writes the file round and round. A lap is longer than the backlog, so a capture is
 * seldom overwritten before it is read. Its name has a digest, which shows if it was.
 *
 * A stored format: the name is "@PLACE,LENGTH,DIGEST", in decimal. */
#pragma once

#include "common/core/base/buf.h"
#include "common/queue/endpoint.h"

#define CAPTURE_RING_FILE "captures"

enum {
    CAPTURE_RING_MOST_WAITING = 32
};

struct capture_ring {
    int fd; /* -1 if there is no such file */
    bool is_writer;
    bool is_read_in_order; /* so that a small backlog has only the latest captures */

    /* Private. */
    bool has_failed;
    int64_t heads[2];                              /* in the short lap and in the long one */
    struct buf waiting[CAPTURE_RING_MOST_WAITING]; /* named, and yet to be written */
    size_t waiting_count;
    int64_t waiting_at, waiting_bytes;
};

void capture_ring_open(struct capture_ring *ring, const struct endpoint *endpoint);
void capture_ring_close(struct capture_ring *ring);

/* For a fetcher that has found the backlog empty, so that no earlier capture is in its way. */
void capture_ring_begin_writing(struct capture_ring *ring);

/* Takes `capture` and returns its name, for free(). Or leaves it and returns NULL, if it has to go
 * to Redis. `backlog` is the bytes of all the earlier captures that may still be needed. */
char *capture_ring_put(struct capture_ring *ring, struct buf *capture, int64_t backlog,
                       int64_t max_backlog);

/* Writes what has been put. If that fails, those captures are gone, and no more are taken. */
void capture_ring_flush(struct capture_ring *ring);

/* Whether a capture's name is of the ring, and not of Redis. */
static inline bool capture_ring_names(const char *name)
{
    return name[0] == '@';
}

/* The length of the ring's capture of that name; 0 if it has no such. */
size_t capture_ring_length(const char *name);

/* Appends the capture. Returns false if it is gone. */
bool capture_ring_get(const struct capture_ring *ring, const char *name, struct buf *out);
