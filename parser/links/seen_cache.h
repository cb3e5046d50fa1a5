/* The fingerprints that have lately been offered to Redis, which spares it most repeated links.
 * Zeroed is empty. */
#pragma once

#include "common/core/base/str.h"

struct seen_cache {
    uint64_t *slots;
    size_t rows;
};

void seen_cache_clear(struct seen_cache *cache);

bool seen_cache_has(const struct seen_cache *cache, uint64_t fingerprint);

/* Notes one that is about to be offered to Redis. False if it is here already. */
bool seen_cache_add(struct seen_cache *cache, uint64_t fingerprint);
