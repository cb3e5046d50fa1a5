/* The hosts that the dashboard lists. */
#pragma once

#include "common/queue/control/control.h"

/* An object with `hosts`, as in `trawl status --json`, and `more`, which says that some are left
 * out. An empty `search` gives the fullest and the paused hosts. NULL on failure. It blocks. */
json_t *host_list_read(struct control *control, const char *search, struct error *err);
