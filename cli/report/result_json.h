/* A row of the store as the dashboard shows it. Each value of a field is given as text, since a
 * browser would turn 19.90 into 19.9 and round a long number. Long texts are cut. Pure. */
#pragma once

#include "common/core/job/record.h"

/* Both append members to the object being written: those of a line in the table of results, and
 * those of a page that is opened. Headers are left out, since they may have a session's cookies. */
void result_json_put_line(struct buf *out, int64_t number, const struct record *record);
void result_json_put_page(struct buf *out, int64_t number, const struct record *record);

/* Appends an element for an item that has changed. Its `fields` and `previous` are JSON. */
void result_json_add_item_change(struct buf *out, struct str change, struct str fields,
                                 struct str previous);
