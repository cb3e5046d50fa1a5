/* Undoes Content-Encoding: gzip, deflate, br and zstd, as servers really send them. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/base/str.h"

enum {
    CODING_MAX_STACK = 4,        /* codings on one body */
    CODING_MAX_WINDOW_LOG = 25,  /* a zstd frame may ask for 32 MiB of history */
    CODING_KEPT_BYTES = 1 << 20, /* a larger buffer is given back at the next call */
};

enum coding_result {
    CODING_OK,
    CODING_TRUNCATED, /* cut at max_bytes, or where the stream breaks off */
    CODING_DAMAGED,   /* nothing usable; the error says why */
};

/* Decoders and buffers, reused from one body to the next. */
struct coding;

struct coding *coding_new(void);
void coding_free(struct coding *coding);

/* `content_encoding` is the header's values joined by commas, or absent. Unknown labels are
 * ignored, a mislabelled body is taken for what it is, and a stream that breaks off yields what
 * came before. `*decoded` points into `body` if there is nothing to undo, and is otherwise valid
 * until the next call. Time and memory are linear in body.len + max_bytes. */
enum coding_result coding_decode(struct coding *coding, struct str content_encoding,
                                 struct str body, size_t max_bytes, struct str *decoded,
                                 struct error *err);

/* Whether the body that was last decoded stops before the end of one of its streams. */
bool coding_ended_early(const struct coding *coding);
