/* The daemon that parsers and updaters both are: it claims batches of jobs, has them worked on, and
 * finishes them in Redis. The work runs in a thread, so that the heartbeat goes on meanwhile. */
#pragma once

#include "common/queue/endpoint.h"
#include "common/queue/stage/stage_batch.h"

/* Runs until a signal drains the daemon. Returns the exit code. */
int stage_run(enum stage_name name, const struct endpoint *endpoint, struct stage_hooks hooks);
