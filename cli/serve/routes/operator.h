/* The routes by which operators watch and steer a crawl: /status, /metrics, /why, /pause, /resume
 * and /retry. */
#pragma once

#include "cli/serve/server.h"

/* Mount them with a `struct blocking_calls`. */
extern const struct route OPERATOR_ROUTES[];
