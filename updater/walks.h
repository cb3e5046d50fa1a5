/* The walks that bring the store's knowledge back to Redis; see lua/lib/store/walks.lua. Each takes
 * the next part from the work's cursor. `key` is the crawl's in the store. */
#pragma once

#include "common/queue/stage/round_runner.h"
#include "common/store/frontier.h"

bool walks_recall_rows(struct store *store, struct round_work *work, struct error *err);
bool walks_offer_links(struct store *store, const char *key, struct round_work *work,
                       struct error *err);
bool walks_offer_overflow(struct store *store, const char *key, struct round_work *work,
                          struct error *err);
