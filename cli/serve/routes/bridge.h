/* The routes by which HTTP callers give the fleet work: POST /fetch and POST /jobs. GET /healthz
 * says whether they can. */
#pragma once

#include "cli/serve/server.h"
#include "common/queue/admit/producer.h"

/* The context to mount them with. */
struct bridge {
    struct producer *producer;
    const char *crawl_name;
    int64_t deadline_ms;
};

extern const struct route BRIDGE_ROUTES[];
