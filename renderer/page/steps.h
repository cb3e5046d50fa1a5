/* Runs a page in steps, until it gives its DOM. Its clock is virtual: that runs as fast as the
 * page's work allows, and stands still while a request waits for its turn, so a page's own timeouts
 * survive politeness. */
#pragma once

#include "renderer/page/visit_state.h"

enum {
    LOAD_BUDGET_MS = 5000,
    ACTION_BUDGET_MS = 2000
};

/* Lets the page's clock run. The browser sends an event when the budget has expired. */
void steps_settle(struct visit *visit, int budget_ms);

/* Has page.js do the next thing that the settings ask for, or else give the DOM. */
void steps_take(struct visit *visit);
