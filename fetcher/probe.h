/* A probe asks an origin for its robots.txt, and so also learns whether the origin is up. The
 * `root` of a probe's job names that origin, wherever redirects lead. */
#pragma once

#include "common/queue/lease/leaser.h"
#include "fetcher/attempt/request.h"
#include "fetcher/attempt/retry.h"

/* All its members are borrowed. */
struct probe {
    struct leaser *leaser;
    const struct settings *settings; /* the crawl's */
    struct job *job;
    struct request *request;
    const struct lease_result *lease_result;
};

/* Adapts the probe's request: it is `HEAD /` if the crawl has no use for robots.txt. `is_last`
 * denies the probe its retries, and is for an origin that was down a moment ago. */
void probe_prepare(const struct probe *probe, bool is_last);

/* Reports what the attempt found, and ends the lease. */
void probe_conclude(const struct probe *probe, const struct result *result,
                    const struct retry_decision *decision);
