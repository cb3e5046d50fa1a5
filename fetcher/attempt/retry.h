/* The retry decision: whether an attempt ends its job, and if not, when the job is tried again.
 * Pure. */
#pragma once

#include "fetcher/attempt/result.h"

struct retry_decision {
    const char *error; /* why the attempt failed, as a record names it; NULL for a final answer */
    struct error detail;
    bool retry;
    bool is_free;    /* the failed attempt does not count against the job */
    int64_t wait_ms; /* before the retry */
    int64_t flags;   /* the job's from now on, which count its free retries */
};

/* job->attempts must already count this attempt. `settings` are those of the host that was asked,
 * and `random`, which may be any number, picks the jitter. */
struct retry_decision retry_decide(const struct job *job, const struct result *result,
                                   const struct settings *settings, uint64_t random);
