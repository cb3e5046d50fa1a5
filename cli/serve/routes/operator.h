/* The routes by which operators watch and steer a crawl: /status, /metrics, /hosts, /pause,
 * /resume and /retry. They need only Redis. */
#pragma once

#include "cli/serve/blocking_calls.h"
#include "cli/serve/server.h"

/* What answers /status. */
extern const struct blocking_call_kind OPERATOR_STATUS;

/* Mount them with a `struct blocking_calls`. */
extern const struct route OPERATOR_ROUTES[];
