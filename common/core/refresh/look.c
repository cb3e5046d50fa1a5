#include "common/core/refresh/look.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <xxhash.h>

#define SIZE_BITS INT64_C(0xFF)
#define CONTENT_BITS (INT64_C(0xFFFF) << 8)
#define TITLE_BITS (INT64_C(0xFFFF) << 24)

enum {
    TEXT_FILE = 1 << 24,
    OTHER_FILE = 2 << 24,
    FIRST_TITLE = 3 << 24,
    MOST_MESSAGE_BYTES = 4096,
    LEVEL_SHIFT = 40,
    STEPS_IN_A_DOUBLING = 8
};

/* All sizes from 4 GB on have the last step. */
static int64_t step_of(int64_t bytes)
{
    return MIN((int64_t)(log2((double)bytes + 1) * STEPS_IN_A_DOUBLING), SIZE_BITS);
}

/* In place of a title's bits, a file has a value that says what kind it is. */
static int64_t title_bits_of(const struct record *record)
{
    struct str title = record_get(record, RECORD_TITLE);
    struct str type = record_get(record, RECORD_CONTENT_TYPE);
    bool is_text =
        str_contains_nocase(type, "json") || str_ends(type, "xml") || str_is(type, "text/plain");
    if (!str_contains_nocase(type, "html") &&
        (record_get(record, RECORD_FILE).ptr || (type.len && !is_text))) {
        return is_text ? TEXT_FILE : OTHER_FILE;
    }
    return MAX((int64_t)(XXH3_64bits(title.ptr, title.len) & TITLE_BITS), FIRST_TITLE);
}

bool look_has_lost_file(int64_t was, const struct record *record, bool is_page)
{
    int64_t kind = was & TITLE_BITS;
    int64_t is = look_of(record, 0, 0);
    int64_t bytes = record_get_int(record, RECORD_BYTES);
    bool has_shrunk = look_has_other_size(was, is) && (is & SIZE_BITS) < (was & SIZE_BITS);
    return (kind == TEXT_FILE || kind == OTHER_FILE) &&
           (is_page ||
            (has_shrunk && (!bytes || (kind == OTHER_FILE && look_has_other_title(was, is) &&
                                       bytes < MOST_MESSAGE_BYTES))));
}

int64_t look_of(const struct record *record, int64_t content_digest, int64_t level)
{
    return level << LEVEL_SHIFT | title_bits_of(record) | (content_digest & CONTENT_BITS) |
           step_of(record_get_int(record, RECORD_BYTES));
}

bool look_may_exceed(int64_t look, int64_t bytes)
{
    return (look & SIZE_BITS) >= step_of(bytes);
}

int64_t look_level(int64_t look)
{
    return look >> LEVEL_SHIFT;
}

bool look_has_trait(int64_t look, int64_t trait)
{
    return look_level(look) >= LOOK_VALUES && (look_level(look) - LOOK_VALUES) & trait;
}

bool look_has_other_title(int64_t was, int64_t is)
{
    return (was ^ is) & TITLE_BITS;
}

bool look_has_other_content(int64_t was, int64_t is)
{
    return !(was & CONTENT_BITS) || (was ^ is) & CONTENT_BITS;
}

bool look_has_other_size(int64_t was, int64_t is)
{
    return llabs((was & SIZE_BITS) - (is & SIZE_BITS)) >= 2;
}
