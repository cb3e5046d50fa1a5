/* How a page differs from what the round before found. Pure. */
#pragma once

#include "common/core/job/stage_job.h"

/* Marks `record` as the first good content of its page. */
void change_note_new(struct record *record);

/* Completes the job's record from `stored`, the row that it will replace, or NULL: sets `change`
 * and its times, and after a 304 or a failure carries the last good content over.
 *
 * `stored` may be of this very round, as when a job is replayed. The result is the same.
 * `strip_params` is that setting. */
void change_judge(struct stage_job *stage_job, const struct record *stored,
                  struct str strip_params);

/* Makes `gone` the row that replaces `stored`, which nothing leads to any more. It has the round
 * and the time of `news`, and no status, since no request was made. */
void change_retire(struct record *gone, const struct record *stored, const struct record *news);
