#include "parser/html/entity.h"

#include <unistr.h>

#include "common/core/base/mem.h"

enum {
    REPLACEMENT = 0xFFFD,
    LAST_CODE_POINT = 0x10FFFF,
    LONGEST_NAME = 31,
    LONGEST_LEGACY_NAME = 6,
};

/* Sorted by name. A legacy name is one that works without its semicolon. */
static const struct entity {
    const char *name;
    uint32_t first;
    uint16_t second;
    bool legacy;
} entities[] = {
#define E(name, first) {#name, first, 0, false},
#define LEGACY(name, first) {#name, first, 0, true},
#define PAIR(name, first, second) {#name, first, second, false},
#include "parser/html/entity_table.inc"
};

/* References to the controls from 0x80 on mean what those bytes do in windows-1252. */
static const uint16_t windows_1252[32] = {
    0x20AC, 0x0081, 0x201A, 0x0192, 0x201E, 0x2026, 0x2020, 0x2021, 0x02C6, 0x2030, 0x0160,
    0x2039, 0x0152, 0x008D, 0x017D, 0x008F, 0x0090, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022,
    0x2013, 0x2014, 0x02DC, 0x2122, 0x0161, 0x203A, 0x0153, 0x009D, 0x017E, 0x0178,
};

static void add_code_point(struct buf *out, uint32_t code)
{
    buf_commit(out, (size_t)u8_uctomb((uint8_t *)buf_reserve(out, 4), code, 4));
}

static bool is_alphanumeric(char c)
{
    return ascii_is_alpha(c) || ascii_is_digit(c);
}

/* This and add_named() take what follows the '&', and return how much of it they used. */
static size_t add_numeric(struct buf *out, struct str text)
{
    bool hex = text.len > 1 && ascii_lower(text.ptr[1]) == 'x';
    uint32_t radix = hex ? 16 : 10;
    size_t start = hex ? 2 : 1;
    size_t at = start;
    uint32_t code = 0;
    for (uint32_t digit; at < text.len && (digit = (uint32_t)ascii_hex(text.ptr[at])) < radix;
         at++) {
        code = code > LAST_CODE_POINT ? code : code * radix + digit;
    }
    if (at == start) {
        return 0;
    }
    if (code == 0 || code > LAST_CODE_POINT || (code >= 0xD800 && code <= 0xDFFF)) {
        code = REPLACEMENT;
    }
    add_code_point(out, code >= 0x80 && code <= 0x9F ? windows_1252[code - 0x80] : code);
    return at + str_starts(str_skip(text, at), ";");
}

static int compare_names(const void *key, const void *element)
{
    const struct str *name = key;
    const char *other = ((const struct entity *)element)->name;
    int order = strncmp(name->ptr, other, name->len);
    return order ? order : -(other[name->len] != '\0');
}

static const struct entity *find_entity(struct str name)
{
    return bsearch(&name, entities, COUNT_OF(entities), sizeof entities[0], compare_names);
}

static size_t add_legacy(struct buf *out, struct str text, size_t len, enum entity_context context)
{
    for (len = len < LONGEST_LEGACY_NAME ? len : LONGEST_LEGACY_NAME; len >= 2; len--) {
        bool goes_on = len < text.len && (text.ptr[len] == '=' || is_alphanumeric(text.ptr[len]));
        if (goes_on && context == ENTITY_IN_ATTRIBUTE) {
            return 0;
        }
        const struct entity *entity = find_entity(str_head(text, len));
        if (entity && entity->legacy) {
            add_code_point(out, entity->first);
            return len;
        }
    }
    return 0;
}

static size_t add_named(struct buf *out, struct str text, enum entity_context context)
{
    /* Nearly every reference in a link is this one. */
    if (str_starts(text, "amp;")) {
        buf_add_char(out, '&');
        return strlen("amp;");
    }
    size_t len = 0;
    while (len < text.len && len < LONGEST_NAME && is_alphanumeric(text.ptr[len])) {
        len++;
    }
    bool closed = str_starts(str_skip(text, len), ";");
    const struct entity *entity = closed ? find_entity(str_head(text, len)) : NULL;
    if (!entity) {
        return add_legacy(out, text, len, context);
    }
    add_code_point(out, entity->first);
    if (entity->second) {
        add_code_point(out, entity->second);
    }
    return len + 1;
}

/* Appends what the special byte `c` stands for, and returns how much of `after` belongs to it. */
static size_t add_special(struct buf *out, char c, struct str after, enum entity_context context)
{
    if (c == '\0') {
        add_code_point(out, REPLACEMENT);
        return 0;
    }
    if (c == '\r') {
        buf_add_char(out, '\n');
        return str_starts(after, "\n");
    }
    size_t used = str_starts(after, "#") ? add_numeric(out, after) : add_named(out, after, context);
    if (used == 0) {
        buf_add_char(out, '&');
    }
    return used;
}

size_t entity_plain_length(struct str text)
{
    return str_find_any(text, "&\r\0", 0);
}

struct str entity_decode(struct str raw, enum entity_context context, struct buf *scratch)
{
    size_t plain = entity_plain_length(raw);
    if (plain == raw.len) {
        return raw;
    }
    buf_truncate(scratch, 0);
    for (; plain < raw.len; plain = entity_plain_length(raw)) {
        struct str after = str_skip(raw, plain + 1);
        buf_add(scratch, str_head(raw, plain));
        raw = str_skip(after, add_special(scratch, raw.ptr[plain], after, context));
    }
    buf_add(scratch, raw);
    return buf_str(scratch);
}
