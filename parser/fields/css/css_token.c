#include "parser/fields/css/css_token.h"

#include <unistr.h>

static bool is_name_character(char c)
{
    return ascii_is_alpha(c) || ascii_is_digit(c) || c == '-' || c == '_' || (c & 0x80);
}

bool css_token_starts_name(const struct cursor *cursor)
{
    return (is_name_character(*cursor->at) && !cursor_is_at_no_break_space(cursor)) ||
           *cursor->at == '\\';
}

static void take_code_point(struct cursor *cursor, struct buf *out)
{
    ucs4_t c = 0;
    for (int digits = 0; digits < 6 && ascii_hex(*cursor->at) >= 0; digits++) {
        c = c * 16 + (ucs4_t)ascii_hex(*cursor->at++);
    }
    cursor->at += ascii_is_space(*cursor->at);
    bool valid = c > 0 && c <= 0x10FFFF && (c < 0xD800 || c > 0xDFFF);
    buf_commit(out, (size_t)u8_uctomb((uint8_t *)buf_reserve(out, 4), valid ? c : 0xFFFD, 4));
}

static bool take_character(struct cursor *cursor, struct buf *out)
{
    if (cursor_take(cursor, "\\") && ascii_hex(*cursor->at) >= 0) {
        take_code_point(cursor, out);
        return true;
    }
    if (!*cursor->at) {
        return cursor_fail(cursor, "expected a character after the backslash");
    }
    buf_add_char(out, *cursor->at++);
    return true;
}

bool css_token_name(struct cursor *cursor, struct buf *out)
{
    bool ok = css_token_starts_name(cursor) || cursor_fail(cursor, "expected a name");
    while (ok && css_token_starts_name(cursor)) {
        ok = take_character(cursor, out);
    }
    return ok;
}

bool css_token_lower_name(struct cursor *cursor, struct buf *out)
{
    size_t start = out->len;
    bool ok = css_token_name(cursor, out);
    for (size_t i = start; i < out->len; i++) {
        out->ptr[i] = ascii_lower(out->ptr[i]);
    }
    return ok;
}

static bool take_string(struct cursor *cursor, struct buf *out)
{
    struct cursor opening = *cursor;
    for (cursor->at++; *cursor->at != *opening.at;) {
        if (!*cursor->at || !take_character(cursor, out)) {
            return cursor_fail(&opening, "the quote is never closed");
        }
    }
    cursor->at++;
    return true;
}

/* CSS wants quotes around anything but a name. A shell often eats them, so they are optional. */
bool css_token_value(struct cursor *cursor, char closer, struct buf *out)
{
    if (*cursor->at == '"' || *cursor->at == '\'') {
        return take_string(cursor, out);
    }
    const char *start = cursor->at;
    bool ok = true;
    while (ok && *cursor->at && *cursor->at != closer && !strchr(" \t\r\n\f\"'", *cursor->at)) {
        ok = take_character(cursor, out);
    }
    return ok && (cursor->at > start || cursor_fail(cursor, "expected a value"));
}

/* 1 or -1; 0 if no sign comes next. */
static int take_sign(struct cursor *cursor)
{
    return cursor_take(cursor, "-") ? -1 : cursor_take(cursor, "+");
}

bool css_token_nth(struct cursor *cursor, int *step, int *offset)
{
    *step = 2;
    *offset = cursor_take(cursor, "odd");
    if (*offset || cursor_take(cursor, "even")) {
        return true;
    }
    int sign = take_sign(cursor) < 0 ? -1 : 1;
    int number = 1;
    bool has_number = cursor_take_number(cursor, &number);
    if (!cursor_take(cursor, "n")) {
        *step = 0;
        *offset = sign * number;
        return has_number || cursor_fail(cursor, "expected a number, An+B, odd or even");
    }
    *step = sign * number;
    cursor_skip_space(cursor);
    sign = take_sign(cursor);
    cursor_skip_space(cursor);
    if (sign && !cursor_take_number(cursor, &number)) {
        return cursor_fail(cursor, "expected a number");
    }
    *offset = sign * number;
    return true;
}
