/* Writes a body to a draft and takes its digest. The disk is left to libuv's threads, so that a
 * slow one holds up only its own downloads. */
#pragma once

#include <uv.h>

#include "common/core/base/error.h"
#include "common/io/draft.h"

enum writer_fault {
    WRITER_SOUND,
    WRITER_DISK, /* see `cause` */
    WRITER_TOO_LARGE,
    WRITER_DAMAGED, /* its gzip */
};

enum writer_ending {
    WRITER_COMPLETE,
    WRITER_KEEP, /* for another attempt to take up */
    WRITER_DROP,
};

struct writer_outcome {
    enum writer_fault fault; /* with any, the draft has been dropped */
    int cause;               /* an errno */
    int64_t size;
    char sha256[65]; /* if it is complete */
};

struct writer_options {
    struct draft draft; /* open; the writer takes it over */
    int64_t offset;     /* of its bytes, how many to keep */
    int64_t total;      /* or -1 */
    int64_t most_bytes, push_id;
    bool is_gzip; /* the bytes are to be unpacked */

    /* Called when a writer that was full has room again, or has a fault. */
    void (*on_room)(void *context);
    void (*on_end)(void *context, const struct writer_outcome *outcome);
    void *context;
};

struct writer *writer_new(uv_loop_t *loop, struct writer_options options);

/* Whether `most_bytes` or more wait for the disk. on_room() then follows. */
bool writer_is_full(struct writer *writer, size_t most_bytes);
bool writer_has_failed(const struct writer *writer);
void writer_add(struct writer *writer, struct str bytes);

/* Calls on_end() on a later turn of the loop, and then frees the writer. */
void writer_end(struct writer *writer, enum writer_ending ending);

/* The writer calls no hook any more. It must still be ended. */
void writer_detach(struct writer *writer);
