/* A growing byte buffer, always followed by a NUL. Zeroed, it is empty and ready for use.
 * It has no cap of its own: whoever fills it bounds the input. */
#pragma once

#include "common/core/base/str.h"

struct buf {
    char *ptr;
    size_t len;
    size_t capacity;
};

/* Releases the memory and leaves the buffer empty. */
void buf_clear(struct buf *buf);

/* Keeps the first `len` bytes and the memory. */
void buf_truncate(struct buf *buf, size_t len);

/* Room for `count` more bytes; write there, then buf_commit() as many as were written. */
char *buf_reserve(struct buf *buf, size_t count) __attribute__((returns_nonnull));
void buf_commit(struct buf *buf, size_t count);

/* `bytes` must not point into the buffer. */
void buf_add(struct buf *buf, struct str bytes);
void buf_add_text(struct buf *buf, const char *text);
void buf_add_char(struct buf *buf, char c);
void buf_add_int(struct buf *buf, int64_t value);
void buf_printf(struct buf *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The contents, for free(); the buffer is left empty. */
char *buf_take(struct buf *buf) __attribute__((returns_nonnull));

/* Views of the contents, valid until the next change. Neither is ever NULL. */
static inline const char *buf_text(const struct buf *buf)
{
    return buf->ptr ? buf->ptr : "";
}

static inline struct str buf_str(const struct buf *buf)
{
    return (struct str){buf_text(buf), buf->len};
}
