/* The dashboard's table of results, as docs/dashboard.md describes its JSON. Both calls block. */
#pragma once

#include "common/store/results.h"

/* Appends up to 50 rows that match, and the `next` from which to go on. A search that finds few
 * stops after a fraction of a second, so that other requests get their turn. A `before` of 0 means
 * from the newest row; `round` and `wanted` need not be set. */
bool result_list_read(struct store *store, struct results_query query, struct buf *out,
                      struct error *err);

/* Appends all that is shown of the row `number`, or nothing if there is no such row. */
bool result_list_read_page(struct store *store, int64_t number, struct buf *out, struct error *err);
