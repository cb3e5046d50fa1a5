/* One page's time in a tab: it is served its own capture, runs until it has settled, does what the
 * settings ask for, and gives its DOM. */
#pragma once

#include "renderer/page/visit_plan.h"

/* clock.js and page.js, which every tab must run. */
extern const char PAGE_SCRIPT[];

struct visit;

/* `on_end` is never called from within this. */
struct visit *visit_start(uv_loop_t *loop, struct tabs *tabs, const struct visit_plan *plan,
                          visit_end_fn *on_end, void *context);

/* Ends it without a callback. */
void visit_cancel(struct visit *visit);
