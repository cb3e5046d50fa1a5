/* A job's timeline: the JSON array, with an entry for each attempt, that its record may show. */
#pragma once

#include "fetcher/attempt/result.h"

/* Appends an entry for an attempt that requested `url` to job->timeline. */
void timeline_add(struct job *job, const struct url *url, const struct result *result,
                  int64_t began_ms);
