/* What a visit is given, and what it gives back. */
#pragma once

#include "renderer/page/requests.h"

/* All its members are borrowed until the visit has ended. */
struct visit_plan {
    struct stage_job *stage_job;
    struct str capture;
    const struct settings *settings; /* the whole crawl's */
    struct str cookies;              /* the jar's lines for the page's host */
    struct request_source source;
};

struct visit_result {
    /* The stage job has a failure that a later try may not have: a request was lost, has waited for
     * too long, as during a pause, or has failed for the first time. */
    bool may_pass;
    struct buf capture; /* the old one and the DOM; the callee may take it */
    struct buf cookies; /* the lines of those that its scripts have set */
};

/* The stage job has its `rendering` by now, and the visit no longer exists. */
typedef void visit_end_fn(void *context, struct visit_result *result);
