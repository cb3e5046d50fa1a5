/* Telling a table of data from one that lays a page out, and placing its cells in columns. */
#pragma once

#include "parser/content/outline.h"

enum {
    GRID_MAX_COLUMNS = 64
};

struct grid {
    const struct part *table;
    const struct part *next; /* where the search for a row resumes */
    int columns;
    bool headed;                                /* the first row names the columns */
    const struct part *cells[GRID_MAX_COLUMNS]; /* of the current row; NULL under a span */
    int covered_rows[GRID_MAX_COLUMNS];         /* by the row spans above */
};

/* False unless the table holds data that rows of one line each can show in full. */
bool grid_init(struct grid *grid, const struct part *table);

/* Fills `cells` with the next row; false after the last. */
bool grid_next_row(struct grid *grid);
