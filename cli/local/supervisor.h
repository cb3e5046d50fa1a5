/* Runs the three daemons of a `trawl crawl` as children, restarts whichever dies, and shows the
 * progress, until the crawl is finished or a signal stops it. */
#pragma once

#include "cli/local/crawl_dir.h"
#include "common/queue/control/status.h"
#include "common/store/store.h"

struct supervisor_options {
    struct crawl_dir *dir;
    struct control *control;
    const struct flags *flags; /* those of the daemons are passed on */
    const char *store_location;
    const char *warc, *files; /* in place of the flags; the first may be NULL */

    struct store *streamed; /* whose records go to standard output as they come; or NULL */
    struct status *status;  /* kept current */

    int64_t stop_ms;        /* by service_now_ms(), when to stop as for a signal */
    bool leaves_jobs_aside; /* it does not wait for paused hosts, or for a not_before */
};

/* Returns EXIT_DONE if the crawl is finished, EXIT_INTERRUPTED or EXIT_INCOMPLETE if a signal or
 * one of the last two options has stopped it, or another code having logged why. A second SIGINT or
 * SIGTERM ends the process at once. */
int supervisor_run(const struct supervisor_options *options);
