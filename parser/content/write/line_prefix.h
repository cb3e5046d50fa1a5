/* Lines of Markdown, each behind the markers of the quotes and list items that it is in. */
#pragma once

#include "common/core/base/buf.h"

enum {
    LINE_PREFIX_MAX_DEPTH = 16,
    LINE_PREFIX_MARKER_SIZE = 12,
    LINE_PREFIX_MAX_BYTES = 16 * 1024 * 1024, /* of all markers; the blocks past it have none */
};

/* Ready for use with `out` set and the rest zeroed. */
struct line_prefix {
    struct buf *out;
    char markers[LINE_PREFIX_MAX_DEPTH][LINE_PREFIX_MARKER_SIZE];
    int depth;       /* levels past the limit are counted and not shown */
    int begun;       /* how many of the levels have a line */
    int last_depth;  /* of the last block */
    size_t bytes;    /* spent of LINE_PREFIX_MAX_BYTES */
    bool any_block;  /* has been written */
    bool after_item; /* the last block was the first of a list item */
};

/* `marker` is "> " or a list item's, such as "- ". It appears only if a block follows. */
void line_prefix_push(struct line_prefix *prefix, const char *marker);
void line_prefix_pop_to(struct line_prefix *prefix, int depth);

/* Writes the lines of one block, apart from the block before. */
void line_prefix_write(struct line_prefix *prefix, struct str lines);
