#include "common/core/base/buf.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/core/base/mem.h"

enum {
    SMALLEST_CAPACITY = 128
};

void buf_clear(struct buf *buf)
{
    free(buf->ptr);
    *buf = (struct buf){0};
}

void buf_truncate(struct buf *buf, size_t len)
{
    if (len < buf->len) {
        buf->len = len;
        buf->ptr[len] = '\0';
    }
}

char *buf_reserve(struct buf *buf, size_t count)
{
    size_t needed = buf->len + count + 1;
    if (!buf->ptr || needed > buf->capacity) {
        size_t doubled = buf->ptr ? buf->capacity * 2 : SMALLEST_CAPACITY;
        /* A long text is often followed by a few bytes, which should not make it move again. */
        buf->capacity = needed > doubled ? needed + needed / 16 : doubled;
        buf->ptr = mem_resize(buf->ptr, buf->capacity, 1);
        buf->ptr[buf->len] = '\0';
    }
    return buf->ptr + buf->len;
}

void buf_commit(struct buf *buf, size_t count)
{
    buf->len += count;
    buf->ptr[buf->len] = '\0';
}

void buf_add(struct buf *buf, struct str bytes)
{
    if (bytes.len) {
        memcpy(buf_reserve(buf, bytes.len), bytes.ptr, bytes.len);
        buf_commit(buf, bytes.len);
    }
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, str_of(text));
}

void buf_add_char(struct buf *buf, char c)
{
    *buf_reserve(buf, 1) = c;
    buf_commit(buf, 1);
}

/* Not printf: every argument sent to Redis is prefixed with its length. */
void buf_add_int(struct buf *buf, int64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        digits[--at] = (char)('0' + magnitude % 10);
    } while (magnitude /= 10);
    if (value < 0) {
        digits[--at] = '-';
    }
    buf_add(buf, (struct str){digits + at, sizeof digits - at});
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    buf_add(buf, (struct str){mem_check(length < 0 ? NULL : text), (size_t)length});
    free(text);
}

char *buf_take(struct buf *buf)
{
    char *text = buf->ptr ? buf->ptr : mem_new(1);
    *buf = (struct buf){0};
    return text;
}
