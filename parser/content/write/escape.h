/* Appending a page's text to Markdown so that it stays text. The text has no control characters. */
#pragma once

#include "common/core/base/buf.h"

enum escape_context {
    ESCAPE_IN_PARAGRAPH,
    ESCAPE_IN_HEADING,
    ESCAPE_IN_CELL,
};

void escape_text(struct buf *out, struct str text, enum escape_context context);

/* As a code span. */
void escape_code(struct buf *out, struct str code, enum escape_context context);

/* In the parentheses of a link or an image. */
void escape_destination(struct buf *out, const char *url);

/* The backticks of a fence that nothing in `code` can close. */
void escape_fence(struct buf *out, struct str code);
