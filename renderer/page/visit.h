/* One page's time in a tab: it is served its own capture, runs until it has settled, does what the
 * settings ask for, and gives its DOM. */
#pragma once

#include "renderer/page/requests.h"

/* clock.js and page.js, which every tab must run. */
extern const char PAGE_SCRIPT[];

struct visit;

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

/* `on_end` is never called from within this. */
struct visit *visit_start(uv_loop_t *loop, struct tabs *tabs, const struct visit_plan *plan,
                          visit_end_fn *on_end, void *context);

/* Ends it without a callback. */
void visit_cancel(struct visit *visit);
