/* The formats that have a line for each record or item, in one file. */
#pragma once

#include "common/export/table.h"

/* Appends one row, as CSV or as a JSON object. */
void lines_add_row(struct buf *line, const struct table_row *row, bool is_csv);

export_write_fn lines_write_jsonl, lines_write_csv;
