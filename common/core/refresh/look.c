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

bool look_is_file(int64_t look)
{
    return (look & TITLE_BITS) == TEXT_FILE || (look & TITLE_BITS) == OTHER_FILE;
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

bool look_has_shrunk(int64_t was, int64_t is)
{
    return look_has_other_size(was, is) && (is & SIZE_BITS) < (was & SIZE_BITS);
}

bool look_has_become_text(int64_t was, int64_t is)
{
    return (was & TITLE_BITS) == OTHER_FILE && look_has_other_title(was, is);
}
