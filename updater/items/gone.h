/* Decides, at the end of a round, which of the items that no page lists are gone. */
#pragma once

#include "common/core/settings/settings.h"
#include "common/store/store.h"

/* An item is gone once every page of its host that could list it has been read whole, in or after
 * the round that found it unlisted. It may be repeated. */
bool gone_mark(struct store *store, const struct settings *settings, int64_t round,
               struct error *err);
