/* Time zones, by the C library and this machine's tzdata. */
#pragma once

#include "common/core/policy/window.h"

/* Makes sure that the variable TZ exists. Call it before any thread starts: zone_plan_week() then
 * only replaces TZ's value, and never moves the environment while another thread reads it. */
void zone_init(void);

/* Plans a week in the window's own zone. The process's TZ is changed for the length of the call, so
 * only the main thread may call this. */
void zone_plan_week(const struct window *window, int64_t from_ms, struct window_week *week);
