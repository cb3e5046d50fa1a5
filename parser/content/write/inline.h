/* The inline Markdown of one block. Whatever text goes in, a CommonMark reader gives it back as
 * text. Styles are written run by run, so that they never overlap or cross a block's end. */
#pragma once

#include "parser/content/write/escape.h"

struct style {
    const char *link; /* an absolute URL, or NULL; borrowed until inline_end_link() */
    bool emphasis;
    bool strong;
    bool struck;
    bool code;
};

/* Zeroed, it is empty and ready for use. */
struct inline_writer {
    enum escape_context context; /* set by the caller; only a paragraph has line breaks */
    struct buf out;
    struct buf run;      /* text of one style, not yet escaped */
    struct style style;  /* of the run */
    const char *link;    /* whose bracket is open in `out` */
    size_t link_bytes;   /* of all the links written */
    const char *pending; /* the space or line break that the next word must follow */
    bool ends_code;      /* that lies outside any code, and so parts two spans */
};

void inline_clear(struct inline_writer *inlines);

/* White space collapses. */
void inline_add_text(struct inline_writer *inlines, struct str text, struct style style);
void inline_add_image(struct inline_writer *inlines, struct str alt, const char *url,
                      struct style style);
void inline_add_space(struct inline_writer *inlines);

/* False for the second break in a row, which should end the paragraph instead. */
bool inline_add_break(struct inline_writer *inlines);

void inline_end_link(struct inline_writer *inlines);

/* Moves the Markdown so far to the end of `out`. */
void inline_take(struct inline_writer *inlines, struct buf *out);
