/* Attempts at jobs with no Redis and no fetcher, one at a time, for `trawl get`. */
#pragma once

#include "fetcher/http/http.h"

struct single_fetch {
    uv_loop_t loop;
    struct http *http;
    const struct settings *settings;
    struct buf cookies; /* lines, from one hop to the next */
};

/* Makes one attempt, and gives the job its record as a fetcher would. The job keeps nothing of an
 * earlier attempt but what it holds itself. `capture` is left empty if there was no response. */
void single_fetch_run(struct single_fetch *fetch, struct stage_job *stage_job, struct buf *capture);

/* Absent if the capture is empty. */
struct str single_fetch_capture(const struct buf *capture);
