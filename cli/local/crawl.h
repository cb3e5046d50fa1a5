/* One run of `trawl crawl`, or of `trawl recrawl` in a folder. crawl_run.c takes it through its
 * three parts: crawl_start.c, the supervisor, and crawl_end.c. */
#pragma once

#include "cli/local/crawl_options.h"
#include "common/queue/control/status.h"

struct crawl {
    const struct flags *flags;
    struct str round_filter; /* absent for trawl crawl */
    struct crawl_options options;
    struct control control;
    struct status status;
    struct settings *settings;
    struct store *store;

    bool is_second_try; /* at the pages that its round has lost to an outage */
    int64_t began_ms, done_at_start;
};
