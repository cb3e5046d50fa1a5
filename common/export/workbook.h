/* A table as an Excel workbook. */
#pragma once

#include "common/export/request.h"

export_write_fn workbook_write;

/* The same, with at most `sheet_rows` rows on a sheet below its header. */
bool workbook_write_sheets(struct store *store, const struct export_request *request,
                           int64_t sheet_rows, int64_t *written, struct error *err);
