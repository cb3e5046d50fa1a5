/* The further parsers of a `trawl crawl`. One is added each second in which the first has been all
 * but always at work with pages waiting, up to one for each core. */
#pragma once

#include "common/queue/control/status.h"

enum {
    MORE_PARSERS_MOST = 15
};

/* Zeroed is ready. */
struct more_parsers {
    pid_t pids[MORE_PARSERS_MOST];

    /* Private. */
    int64_t looked_ms, used_ms; /* when the first parser's time was last read, and what it was */
};

/* Has the work of any that has died taken over. Returns where to put the id of a parser that is to
 * be started now, or NULL. */
pid_t *more_parsers_tend(struct more_parsers *more, pid_t first, const struct status *status,
                         struct control *control);

void more_parsers_stop(struct more_parsers *more);
