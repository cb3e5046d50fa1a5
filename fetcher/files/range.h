/* Asking for the rest of a file, by Range and If-Range (RFC 9110, 13.1.5 and 14). Pure.
 *
 * `first` is the head of the 200 with which the file began. */
#pragma once

#include "common/core/base/buf.h"

/* Whether the server has said enough of the file for it to be continued. */
bool range_is_possible(struct str first);

/* The file's Content-Length, or -1. */
int64_t range_total(struct str first);

/* Appends the headers that ask for what follows `size` bytes, and returns the offset that they ask
 * for. That is one less if the file may be whole, since a range cannot be empty. */
int64_t range_ask(struct str first, int64_t size, struct buf *headers);

/* Whether `head`, that of a 206, continues the same file at `offset`. If so, sets `total` to the
 * file's size, or to -1 if it is unknown. */
bool range_continues(struct str first, struct str head, int64_t offset, int64_t *total);
