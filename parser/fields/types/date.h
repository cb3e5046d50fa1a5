/* Dates as pages write them. Pure. */
#pragma once

#include "parser/fields/types/conventions.h"

/* Appends the day as a JSON string such as "2025-01-04". False if the text has no whole date, or
 * could mean more than one. A time of day is passed over. */
bool date_read(struct buf *out, struct str text, const struct conventions *conventions);
