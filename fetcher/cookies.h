/* Puts what a response did to its request's cookies into the jar of the job's identity. */
#pragma once

#include "common/queue/lease/leaser.h"
#include "fetcher/attempt/request.h"
#include "fetcher/attempt/result.h"

/* For a jar that the fleet shares, only the differences are reported, so that requests in flight
 * together do not undo each other's cookies. */
void cookies_keep(struct leaser *leaser, struct job *job, const struct request *request,
                  const struct result *result);

/* Makes the response's cookies the jar of the job's own chain. */
void cookies_keep_in_job(struct job *job, const struct request *request,
                         const struct result *result);
