/* The renderer daemon: it runs the pages of NAME:render in a browser that has no network, and has
 * the fetchers make their requests. */
#pragma once

#include "common/queue/endpoint.h"

extern const struct flag RENDERER_FLAGS[];

/* Runs until a signal drains the daemon. Returns the exit code. */
int renderer_run(const struct endpoint *endpoint, const struct flags *flags);
