#include "parser/links/seen_cache.h"

#include "common/core/base/mem.h"

/* A fingerprint has its place in one row, where the last that was added or found comes first. So
 * what every page asks for outlasts what is asked for once. Nothing is forgotten until the cache
 * has its full size. */
enum {
    ROW_LENGTH = 16,
    FEWEST_ROWS = 1 << 7,
    MOST_ROWS = 1 << 14
};

void seen_cache_clear(struct seen_cache *cache)
{
    free(cache->slots);
    *cache = (struct seen_cache){0};
}

static uint64_t *row_of(const struct seen_cache *cache, uint64_t fingerprint)
{
    return &cache->slots[(fingerprint & (cache->rows - 1)) * ROW_LENGTH];
}

/* What was at `place` is dropped. */
static void put_first(uint64_t *row, size_t place, uint64_t fingerprint)
{
    for (; place > 0; place--) {
        row[place] = row[place - 1];
    }
    row[0] = fingerprint;
}

bool seen_cache_has(const struct seen_cache *cache, uint64_t fingerprint)
{
    uint64_t *row = cache->rows ? row_of(cache, fingerprint) : NULL;
    for (size_t i = 0; row && i < ROW_LENGTH && row[i]; i++) {
        if (row[i] == fingerprint) {
            put_first(row, i, fingerprint);
            return true;
        }
    }
    return false;
}

static void grow(struct seen_cache *cache)
{
    struct seen_cache old = *cache;
    cache->rows = old.rows ? old.rows * 2 : FEWEST_ROWS;
    cache->slots = mem_new(cache->rows * ROW_LENGTH * sizeof *cache->slots);
    for (size_t i = old.rows * ROW_LENGTH; i-- > 0;) {
        if (old.slots[i]) {
            put_first(row_of(cache, old.slots[i]), ROW_LENGTH - 1, old.slots[i]);
        }
    }
    free(old.slots);
}

bool seen_cache_add(struct seen_cache *cache, uint64_t fingerprint)
{
    if (seen_cache_has(cache, fingerprint)) {
        return false;
    }
    while (!cache->rows ||
           (cache->rows < MOST_ROWS && row_of(cache, fingerprint)[ROW_LENGTH - 1])) {
        grow(cache);
    }
    if (fingerprint) {
        put_first(row_of(cache, fingerprint), ROW_LENGTH - 1, fingerprint);
    }
    return true;
}
