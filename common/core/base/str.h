/* A borrowed run of bytes, not necessarily followed by a NUL. Letter case is ASCII's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct str {
    const char *ptr; /* NULL means absent, which differs from empty */
    size_t len;
};

#define STR(literal) ((struct str){"" literal, sizeof(literal) - 1})
#define STR_NONE ((struct str){NULL, 0})

/* For printf's "%.*s". */
#define STR_ARG(s) (int)(s).len, (s).ptr ? (s).ptr : ""

static inline struct str str_of(const char *text)
{
    return (struct str){text, text ? strlen(text) : 0};
}

/* The first `count` bytes, or all if there are fewer. */
static inline struct str str_head(struct str s, size_t count)
{
    return (struct str){s.ptr, count < s.len ? count : s.len};
}

/* What follows the first `count` bytes. */
static inline struct str str_skip(struct str s, size_t count)
{
    count = count < s.len ? count : s.len;
    return count ? (struct str){s.ptr + count, s.len - count} : s;
}

static inline bool str_equal(struct str a, struct str b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool str_is(struct str s, const char *text)
{
    return str_equal(s, str_of(text));
}

static inline bool str_starts(struct str s, const char *prefix)
{
    return str_is(str_head(s, strlen(prefix)), prefix);
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_alpha(char c)
{
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

/* Tab, line feed, form feed, carriage return and space. */
static inline bool ascii_is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\f' || c == '\r';
}

/* The value of a hexadecimal digit, or -1. */
static inline int ascii_hex(char c)
{
    c = ascii_lower(c);
    return ascii_is_digit(c) ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

bool str_has_end(struct str s, struct str end);
bool str_ends(struct str s, const char *suffix);
bool str_equal_nocase(struct str a, struct str b);
bool str_is_nocase(struct str s, const char *text);
bool str_starts_nocase(struct str s, const char *prefix);
bool str_contains_nocase(struct str s, const char *part);

/* The index of the first `c`, or s.len if there is none. */
size_t str_find(struct str s, char c);

/* The same for the first byte that is one of the three in `set`, or less than `least`. */
size_t str_find_any(struct str s, const char set[3], unsigned char least);

struct str str_trim(struct str s);

/* Writes it in lower case, and then a NUL. Returns `out`. */
char *str_write_lower(struct str s, char *out);

/* Returns what precedes the first `separator` and leaves what follows it in `rest`. Without a
 * separator it returns everything and makes `rest` absent: loop `while (rest.ptr)`. */
struct str str_cut(struct str *rest, char separator);

/* A decimal integer with an optional minus sign, and nothing else. */
bool str_to_int(struct str s, int64_t *value);

/* A NUL-terminated copy, for free(); NULL if `s` is absent. */
char *str_dup(struct str s);
