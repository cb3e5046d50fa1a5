/* What has become of a URL, or what holds a host, at a cost that does not grow with the crawl. */
#pragma once

#include "common/queue/control/control.h"
#include "common/store/store.h"

/* The object that `trawl why --json` prints: "subject", "time", "verdict" (one word) and "lines"
 * (sentences that are safe to print). A subject without a slash is a host. `store` may be NULL.
 * NULL on failure. It blocks, and may be called from any one thread. */
json_t *why_read(struct control *control, struct store *store, const char *url_or_host,
                 struct error *err);
