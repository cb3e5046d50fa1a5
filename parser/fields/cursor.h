/* A place in a selector being read, and errors that point at it. */
#pragma once

#include "common/core/base/error.h"
#include "common/core/base/str.h"

struct cursor {
    const char *start; /* the whole selector, in UTF-8 */
    const char *at;
    struct error *err;
};

/* Steps over `token`, in any letter case, if it comes next. */
bool cursor_take(struct cursor *cursor, const char *literal);

/* A selector that is copied from a web page often has no-break spaces in place of its blanks. */
bool cursor_is_at_no_break_space(const struct cursor *cursor);

/* Whether there was any white space to skip, those included. */
bool cursor_skip_space(struct cursor *cursor);

/* Takes up to nine digits; false if none comes next. */
bool cursor_take_number(struct cursor *cursor, int *number);

/* Sets the error to `problem` and the cursor's position, and returns false. */
bool cursor_fail(const struct cursor *cursor, const char *problem);
