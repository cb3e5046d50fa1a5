/* All that `trawl status` knows, at a cost that does not grow with the crawl. */
#pragma once

#include "common/queue/control/control.h"

/* The object that `trawl status --json` prints, which docs/monitoring.md describes; NULL on
 * failure. It blocks, and may be called from any one thread. */
json_t *report_read(struct control *control, struct error *err);
