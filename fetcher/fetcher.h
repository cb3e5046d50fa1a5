/* The fetcher daemon: leases jobs from the frontier, and makes their requests. */
#pragma once

#include "common/queue/endpoint.h"
#include "fetcher/http/network.h"

extern const struct flag FETCHER_FLAGS[];

/* Runs until a signal drains it. `files` is the folder of --files, or NULL. Returns the exit code.
 */
int fetcher_run(const struct endpoint *endpoint, struct network *network, const char *files);
