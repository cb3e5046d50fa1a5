/* A report as text for a terminal. */
#pragma once

#include <jansson.h>

#include "common/core/base/buf.h"

/* Appends what follows the heading of `trawl status`, given the object of report_read(). */
void screen_write(const json_t *report, struct buf *out);

/* Appends `text` cut to a terminal of this size, leaving its last row free. */
void screen_fit(struct str text, size_t rows, size_t columns, struct buf *out);
