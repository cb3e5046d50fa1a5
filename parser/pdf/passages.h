/* A PDF's text as paragraphs, list items, rows and code, in reading order. */
#pragma once

#include "parser/pdf/layout.h"

enum passage_kind {
    PASSAGE_PARAGRAPH,
    PASSAGE_HEADING,  /* set by headings_mark() */
    PASSAGE_BULLETED, /* a list's item, without its bullet */
    PASSAGE_NUMBERED, /* a list's item, with its number */
    PASSAGE_ROW,      /* its cells are parted by tabs */
    PASSAGE_CODE,     /* its lines are parted by line feeds */
};

struct passage {
    enum passage_kind kind;
    struct buf text;
    const struct layout_line *first, *last;
    size_t line_count;
    int level; /* of a heading, from 1 */
};

struct passages {
    struct passage *items;
    size_t count, capacity;
};

/* `passages` is zeroed. `layout` has had its rows joined, and must outlast them. */
void passages_find(struct passages *passages, const struct layout *layout);
void passages_clear(struct passages *passages);

/* The length of the number that begins `text` as in "12. " or "3) ", with its space; or 0. */
size_t passages_number_len(struct str text);
