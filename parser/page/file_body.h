/* The body of an answer that was saved as a file. */
#pragma once

#include "common/core/job/stage_job.h"
#include "common/core/settings/settings.h"

/* Reads as much of the job's draft into `memory` as a parser has use for, and makes that the job's
 * `file_body`. Fails the job if the draft cannot be read. */
void file_body_read(struct buf *memory, struct stage_job *stage_job, struct str capture,
                    const struct settings *settings);
