/* Writes out the links that are put off, with `url`, `reason`, `parent` and `depth`. */
#pragma once

#include "common/export/request.h"

/* The request's format must be JSON Lines or CSV. Of its filter, only `host` counts. */
export_write_fn deferred_write;
