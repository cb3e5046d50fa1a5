/* Tells the rows of a table with no header from URLs that hold commas or other separators. */
#pragma once

#include "cli/input/csv_row.h"

/* Whether `row`, read from the trimmed `line`, could be a URL among other cells. */
bool headerless_is_row(const struct csv_row *row, struct str line);

/* Whether `text` starts with rows of one width, some of them such rows. It reads them into `row`.
 */
bool headerless_is_table(struct csv_row *row, struct user_text text, char separator);
