/* Renders one page with no Redis, for `trawl get`. Its requests are made one at a time. */
#pragma once

#include "cli/single/single_fetch.h"

/* Gives the job its `rendering`, and adds the DOM to `capture`. False if no browser can be had. */
bool single_render(struct single_fetch *fetch, struct stage_job *stage_job, struct buf *capture,
                   struct error *err);
