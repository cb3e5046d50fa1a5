/* The one thing that slows a crawl the most, and its cure. Pure. */
#pragma once

#include "cli/report/host_limit.h"
#include "common/queue/control/report_reply.h"

struct symptoms {
    const struct status *status;
    const struct report_reply *details;
    const struct settings *settings;
};

struct bottleneck {
    const char *kind;
    bool needs_operator; /* the crawl cannot end by itself */
    struct error sentence;
};

struct bottleneck bottleneck_find(const struct symptoms *symptoms);
