/* Lines of RFC 4180 CSV in which a spreadsheet finds no formula. */
#pragma once

#include "common/core/base/buf.h"

void csv_add_header(struct buf *out, const char *const *titles, size_t count);

/* Appends a JSON value as a cell shows it: null is empty, and a flat array is its elements with
 * " | " between. */
void csv_add_readable(struct buf *text, struct str json);

/* `values` are JSON. */
void csv_add_row(struct buf *out, const struct str *values, size_t count);
