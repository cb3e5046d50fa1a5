/* One row of a CSV or TSV file: RFC 4180, with any separator and with padding around cells. */
#pragma once

#include "cli/input/user_text.h"
#include "common/core/base/buf.h"

enum {
    CSV_ROW_MAX_CELLS = 1024
};

/* Zeroed, it is ready; it can be read into again and again. */
struct csv_row {
    size_t count; /* up to the last cell that is not empty */
    size_t width; /* empty cells at the end too */
    struct buf text;
    size_t ends[CSV_ROW_MAX_CELLS];
};

/* Reads the row at the start of `text` and moves on to the next. Returns NULL, or what is wrong
 * with the row; reading can go on after that. */
const char *csv_row_read(struct csv_row *row, struct user_text *text, char separator);

/* Trimmed and without quotes; empty past the end of the row. */
struct str csv_row_cell(const struct csv_row *row, size_t index);

void csv_row_clear(struct csv_row *row);
