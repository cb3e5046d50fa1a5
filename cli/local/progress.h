/* How far a crawl has come, on standard error: one live line on a terminal, and otherwise a line
 * every few seconds. */
#pragma once

#include "common/queue/control/round_forecast.h"

struct progress {
    bool is_live;
    bool is_disk_full; /* the caller keeps this current */
    int64_t began_ms, shown_ms, sampled_ms;
    int64_t done_at_start, done_at_sample;
    double pages_per_s; /* smoothed; negative until it is known */
};

void progress_init(struct progress *progress, const struct status *status);
void progress_show(struct progress *progress, const struct status *status,
                   const struct round_forecast *round_forecast);

/* Takes a live line off the screen. */
void progress_erase(const struct progress *progress);
