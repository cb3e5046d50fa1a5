/* A file beside the socket of a crawl folder's Redis, through which its daemons pass captures.
 * Redis then holds only a handle, and is spared copying the bytes in and out.
 *
 * One fetcher writes the file round and round. A lap is longer than the backlog may be, so a
 * capture is seldom overwritten before it is read. A handle has a digest, which shows if it was. */
#pragma once

#include "common/core/base/buf.h"
#include "common/queue/endpoint.h"

#define CAPTURE_RING_FILE "captures"

/* A stored format: a NUL, which begins no capture, and then a place, a length and a digest. */
struct capture_handle {
    char bytes[1 + 3 * sizeof(uint64_t)];
};

struct capture_ring {
    int fd; /* -1 if there is no such file */
    bool is_writer;
    int64_t head;
};

void capture_ring_open(struct capture_ring *ring, const struct endpoint *endpoint);
void capture_ring_close(struct capture_ring *ring);

/* For a fetcher that has found the backlog empty, so that no earlier capture is in its way. */
void capture_ring_begin_writing(struct capture_ring *ring);

/* A capture on its way to the ring. */
struct capture_parcel {
    struct str value; /* the capture; and then what Redis is to have, which may be the handle */
    struct capture_handle *handle; /* NULL if the capture has to go to Redis */
};

/* Writes those of the captures that it can. One call for many costs the system far less. */
void capture_ring_put(struct capture_ring *ring, struct capture_parcel *parcels, size_t count,
                      int64_t max_backlog);

/* The length of the capture that `value` is a handle of; 0 if it is itself a capture, or absent. */
size_t capture_ring_length(struct str value);

/* Reads that many bytes into `out`. Returns false if they are gone. */
bool capture_ring_get(const struct capture_ring *ring, struct str handle, char *out);
