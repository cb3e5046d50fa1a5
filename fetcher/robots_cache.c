#include "fetcher/robots_cache.h"

#include <xxhash.h>

enum {
    MOST_BYTES = 32 << 20
};

static uint64_t key_of(struct str digest, const char *agent)
{
    return XXH3_64bits_withSeed(digest.ptr, digest.len, XXH3_64bits(agent, strlen(agent)));
}

static void evict(struct robots_cache *cache, size_t slot)
{
    if (cache->slots[slot].robots) {
        cache->bytes -= robots_memory(cache->slots[slot].robots);
        robots_free(cache->slots[slot].robots);
        cache->slots[slot].robots = NULL;
    }
}

const struct robots *robots_cache_find(const struct robots_cache *cache, struct str digest,
                                       const char *agent)
{
    uint64_t key = key_of(digest, agent);
    size_t slot = key % ROBOTS_CACHE_SLOTS;
    return cache->slots[slot].key == key ? cache->slots[slot].robots : NULL;
}

const struct robots *robots_cache_add(struct robots_cache *cache, struct str digest,
                                      const char *agent, struct str text)
{
    uint64_t key = key_of(digest, agent);
    size_t slot = key % ROBOTS_CACHE_SLOTS;
    evict(cache, slot);
    for (size_t other = slot; cache->bytes > MOST_BYTES; other++) {
        evict(cache, other % ROBOTS_CACHE_SLOTS);
    }
    cache->slots[slot].key = key;
    cache->slots[slot].robots = robots_parse(text, str_of(agent));
    cache->bytes += robots_memory(cache->slots[slot].robots);
    return cache->slots[slot].robots;
}

void robots_cache_clear(struct robots_cache *cache)
{
    for (size_t slot = 0; slot < ROBOTS_CACHE_SLOTS; slot++) {
        evict(cache, slot);
    }
}
