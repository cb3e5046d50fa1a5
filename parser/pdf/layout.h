/* The lines of a PDF, with their places. */
#pragma once

#include "parser/pdf/runs.h"

/* Text on one baseline. Until rows_join(), it has no gap that could be one between
 * columns. Afterwards a tab stands for each wide gap. */
struct layout_line {
    struct placement place; /* its size and baseline are those of its longest run */
    size_t at, len;         /* in the layout's text; never empty */
    int column;             /* set by columns_order(); the lines of one column share it */
};

struct layout {
    struct layout_line *lines; /* by page */
    size_t count, capacity;
    struct buf text;
    size_t lost_glyphs; /* that stand for no character */

    /* Of most of the text. */
    int body_size;
    bool is_monospaced, runs_leftwards;
};

/* `layout` is zeroed, and `xml` is as for runs_read(). */
void layout_read(struct layout *layout, struct str xml);
void layout_clear(struct layout *layout);

static inline struct str layout_text(const struct layout *layout, const struct layout_line *line)
{
    return (struct str){buf_text(&layout->text) + line->at, line->len};
}

/* The index of the first line that is on a later page than line `first`. */
size_t layout_page_end(const struct layout *layout, size_t first);

/* Whether the two overlap by half the height of the lower one. */
bool layout_is_same_row(const struct placement *a, const struct placement *b);

/* The space from the end of `a` to the start of `b`, in hundredths of the larger font's size. */
int layout_gap(const struct placement *a, const struct placement *b);

/* Makes `line` take in `part`, and also its size and baseline if that `is_longest`. */
void layout_extend(struct placement *line, const struct placement *part, bool is_longest);

/* Whether `size` is enough above `other` for a reader to notice. */
static inline bool layout_is_larger(int size, int other)
{
    return size * 100 >= other * 113;
}
