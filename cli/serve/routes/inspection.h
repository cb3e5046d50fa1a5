/* The routes that read the store: /why, /results, /result and /deferred. */
#pragma once

#include "cli/serve/server.h"

/* Mount them with a `struct blocking_calls` of their own, so that a slow store delays no pause. */
extern const struct route INSPECTION_ROUTES[];
