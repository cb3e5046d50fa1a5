/* A fetcher's cache of parsed robots.txt files, by their digests. Zeroed is empty. */
#pragma once

#include "common/core/policy/robots.h"

enum {
    ROBOTS_CACHE_SLOTS = 1 << 14
};

struct robots_cache {
    struct {
        uint64_t key;
        struct robots *robots;
    } slots[ROBOTS_CACHE_SLOTS];
    size_t bytes;
};

/* Both return the rules for `agent`, which are valid until the next robots_cache_add().
 * robots_cache_find() returns NULL if the cache lacks them. */
const struct robots *robots_cache_find(const struct robots_cache *cache, struct str digest,
                                       const char *agent);
const struct robots *robots_cache_add(struct robots_cache *cache, struct str digest,
                                      const char *agent, struct str text);

void robots_cache_clear(struct robots_cache *cache);
