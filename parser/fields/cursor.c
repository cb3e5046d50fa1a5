#include "parser/fields/cursor.h"

#include <unistr.h>

#include "common/core/base/text.h"

enum {
    MAX_DIGITS = 9,
    MAX_EXCERPT_BYTES = 24,
};

bool cursor_take(struct cursor *cursor, const char *literal)
{
    size_t len = strlen(literal);
    bool found = str_is_nocase((struct str){cursor->at, strnlen(cursor->at, len)}, literal);
    cursor->at += found ? len : 0;
    return found;
}

bool cursor_is_at_no_break_space(const struct cursor *cursor)
{
    return strncmp(cursor->at, "\u00A0", 2) == 0;
}

bool cursor_skip_space(struct cursor *cursor)
{
    const char *before = cursor->at;
    while (ascii_is_space(*cursor->at) || cursor_is_at_no_break_space(cursor)) {
        cursor->at += ascii_is_space(*cursor->at) ? 1 : 2;
    }
    return cursor->at > before;
}

bool cursor_take_number(struct cursor *cursor, int *number)
{
    int digits = 0;
    for (int value = 0; digits < MAX_DIGITS && ascii_is_digit(*cursor->at); digits++) {
        value = value * 10 + (*cursor->at++ - '0');
        *number = value;
    }
    return digits > 0;
}

bool cursor_fail(const struct cursor *cursor, const char *problem)
{
    size_t position =
        1 + u8_mbsnlen((const uint8_t *)cursor->start, (size_t)(cursor->at - cursor->start));
    if (!*cursor->at) {
        return error_set(cursor->err, "at character %zu (the end): %s", position, problem);
    }
    struct buf excerpt = {0};
    text_add_printable(&excerpt, str_head(str_of(cursor->at), MAX_EXCERPT_BYTES));
    error_set(cursor->err, "at character %zu (\"%s\"): %s", position, buf_text(&excerpt), problem);
    buf_clear(&excerpt);
    return false;
}
