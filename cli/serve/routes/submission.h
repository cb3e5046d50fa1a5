/* What callers post, checked and made ready for the inbox. Pure. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/base/error.h"

/* Appends one job as compact JSON that follows no links unless it says so. It may not have a
 * reply_to. */
bool submission_read_job(struct str body, const char *crawl_name, struct buf *out,
                         struct error *err);

/* Appends the jobs of JSON Lines, one a line. The error names the first line at fault. */
bool submission_read_lines(struct str body, const char *crawl_name, struct buf *out,
                           struct error *err);
