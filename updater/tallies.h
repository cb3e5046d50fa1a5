/* What a round counts of each page that is stored. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/job/record.h"

/* Appends the names, one a line. `answer` is the record as it came, and `row` as it is stored. */
void tallies_write(const struct record *answer, const struct record *row, struct buf *out);

/* Replaces `out` with what was counted for a row, as far as the row shows. One that `is_missed` may
 * have the status of an earlier answer. */
void tallies_recall(const struct record *row, bool is_missed, struct buf *out);
