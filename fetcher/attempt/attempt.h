/* The end of one attempt at a job, for the fetcher daemon and for `trawl get` alike. Pure. */
#pragma once

#include "common/queue/lease/lease_result.h"
#include "fetcher/attempt/request.h"
#include "fetcher/attempt/retry.h"

/* All its members are borrowed. */
struct attempt {
    struct stage_job *stage_job;
    const struct request *request;
    const struct settings *settings; /* of the host that was asked */
    int64_t round;
    int64_t began_ms, ended_ms;
    uint64_t random; /* any number; it picks the jitter of a retry */

    /* Gets what the attempt showed of the site. NULL outside a crawl, where no retry is decided on.
     * An attempt that is free still goes uncounted there, so that the caller can make another. */
    struct lease_result *lease_result;
};

/* Counts the attempt in its job, adds it to the job's timeline, and decides on a retry. If none
 * follows and the job is not a probe, also makes the job's record. */
struct retry_decision attempt_conclude(const struct attempt *attempt, const struct result *result);
