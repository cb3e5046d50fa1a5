/* The words of CSS Syntax that selectors use. Each returns false after cursor_fail(). */
#pragma once

#include "common/core/base/buf.h"
#include "parser/fields/cursor.h"

bool css_token_starts_name(const struct cursor *cursor);

/* Appends a name with its escapes undone. Unlike in CSS, it may start with a digit. */
bool css_token_name(struct cursor *cursor, struct buf *out);

/* Likewise in lower case, which is how the tree has the names of elements and attributes. */
bool css_token_lower_name(struct cursor *cursor, struct buf *out);

/* Appends a quoted string, or else what precedes white space or `closer`. */
bool css_token_value(struct cursor *cursor, char closer, struct buf *out);

/* An+B, odd or even. */
bool css_token_nth(struct cursor *cursor, int *step, int *offset);
