#include "common/core/base/str.h"

#include "common/core/base/mem.h"
#include "common/core/base/sixteen_bytes.h"

bool str_has_end(struct str s, struct str end)
{
    return s.len >= end.len && str_equal(str_skip(s, s.len - end.len), end);
}

bool str_ends(struct str s, const char *suffix)
{
    return str_has_end(s, str_of(suffix));
}

bool str_equal_nocase(struct str a, struct str b)
{
    if (a.len != b.len) {
        return false;
    }
    for (size_t i = 0; i < a.len; i++) {
        if (ascii_lower(a.ptr[i]) != ascii_lower(b.ptr[i])) {
            return false;
        }
    }
    return true;
}

bool str_is_nocase(struct str s, const char *text)
{
    return str_equal_nocase(s, str_of(text));
}

bool str_starts_nocase(struct str s, const char *prefix)
{
    return str_is_nocase(str_head(s, strlen(prefix)), prefix);
}

bool str_contains_nocase(struct str s, const char *part)
{
    for (; s.len > 0; s = str_skip(s, 1)) {
        if (str_starts_nocase(s, part)) {
            return true;
        }
    }
    return false;
}

size_t str_find(struct str s, char c)
{
    const char *found = s.len ? memchr(s.ptr, c, s.len) : NULL;
    return found ? (size_t)(found - s.ptr) : s.len;
}

size_t str_find_any(struct str s, const char set[3], unsigned char least)
{
    const unsigned char *wanted = (const unsigned char *)set;
    const size_t step = sizeof(sixteen_bytes);
    size_t at = 0;
    while (s.len >= step && at < s.len) {
        at = at + step > s.len ? s.len - step : at; /* the last step may overlap */
        sixteen_bytes bytes = sixteen_bytes_at(s.ptr + at);
        size_t place =
            sixteen_bytes_first((sixteen_bytes)((bytes == wanted[0]) | (bytes == wanted[1]) |
                                                (bytes == wanted[2]) | (bytes < least)));
        if (place < step) {
            return at + place;
        }
        at += step;
    }
    while (at < s.len && s.ptr[at] != set[0] && s.ptr[at] != set[1] && s.ptr[at] != set[2] &&
           (unsigned char)s.ptr[at] >= least) {
        at++;
    }
    return at;
}

struct str str_trim(struct str s)
{
    while (s.len && ascii_is_space(s.ptr[0])) {
        s = str_skip(s, 1);
    }
    while (s.len && ascii_is_space(s.ptr[s.len - 1])) {
        s.len--;
    }
    return s;
}

char *str_write_lower(struct str s, char *out)
{
    for (size_t i = 0; i < s.len; i++) {
        out[i] = ascii_lower(s.ptr[i]);
    }
    out[s.len] = '\0';
    return out;
}

struct str str_cut(struct str *rest, char separator)
{
    size_t at = str_find(*rest, separator);
    struct str head = str_head(*rest, at);
    *rest = at < rest->len ? str_skip(*rest, at + 1) : STR_NONE;
    return head;
}

bool str_to_int(struct str s, int64_t *value)
{
    bool negative = str_starts(s, "-");
    int64_t sum = 0;
    s = str_skip(s, negative);
    for (size_t i = 0; i < s.len; i++) {
        int digit = s.ptr[i] - '0';
        if (!ascii_is_digit(s.ptr[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, negative ? -digit : digit, &sum)) {
            return false;
        }
    }
    *value = sum;
    return s.len > 0;
}

char *str_dup(struct str s)
{
    if (!s.ptr) {
        return NULL;
    }
    char *copy = mem_resize(NULL, s.len + 1, 1);
    memcpy(copy, s.ptr, s.len);
    copy[s.len] = '\0';
    return copy;
}
