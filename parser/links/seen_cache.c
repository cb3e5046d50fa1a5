#include "parser/links/seen_cache.h"

#include "common/core/base/mem.h"

/* Each fingerprint has two places. The first has the one that was last added or found, so that what
 * every page asks for outlasts what is asked for once. */
enum {
    PAIRS = 1 << 17
};

void seen_cache_clear(struct seen_cache *cache)
{
    free(cache->slots);
    *cache = (struct seen_cache){0};
}

static uint64_t *pair_of(const struct seen_cache *cache, uint64_t fingerprint)
{
    return &cache->slots[fingerprint % PAIRS * 2];
}

bool seen_cache_has(const struct seen_cache *cache, uint64_t fingerprint)
{
    uint64_t *pair = cache->slots && fingerprint ? pair_of(cache, fingerprint) : NULL;
    if (pair && pair[1] == fingerprint) {
        pair[1] = pair[0];
        pair[0] = fingerprint;
    }
    return pair && pair[0] == fingerprint;
}

bool seen_cache_add(struct seen_cache *cache, uint64_t fingerprint)
{
    if (seen_cache_has(cache, fingerprint)) {
        return false;
    }
    cache->slots = cache->slots ? cache->slots : mem_new(sizeof *cache->slots * PAIRS * 2);
    uint64_t *pair = pair_of(cache, fingerprint);
    pair[1] = pair[0];
    pair[0] = fingerprint;
    return true;
}
