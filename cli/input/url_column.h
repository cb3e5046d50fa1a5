/* Finds the column of URLs in a table that has none named url. */
#pragma once

#include "cli/input/csv_row.h"

/* Whether `name` is a word or two that people write above URLs, such as "Link" or "Page URL". */
bool url_column_is_name(struct str name);

/* Whether any cell of `row` is such a name, and whether any is a URL. */
bool url_column_is_named_in(const struct csv_row *row);
bool url_column_has_url_in(const struct csv_row *row);

struct url_columns {
    size_t count;
    size_t first, second;
};

/* The columns whose cells in the first rows of `body` are mostly URLs, empty ones aside. There are
 * none unless most of those rows have several cells. */
struct url_columns url_column_find(struct user_text body, char separator);
