/* Joining the lines of a column that stand side by side, such as the cells of a table's row. */
#pragma once

#include "parser/pdf/layout.h"

/* The layout has been through columns_order(). This also puts each line's characters in reading
 * order. A text that runs leftwards has its places mirrored, so that every line begins at its
 * `left`. */
void rows_join(struct layout *layout);

/* The width of one character of monospaced `text`, in hundredths of a unit; never 0. */
int rows_advance(const struct placement *place, struct str text);
