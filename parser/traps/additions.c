#include "parser/traps/additions.h"

#include <xxhash.h>

void additions_clear(struct additions *additions)
{
    seen_cache_clear(&additions->cache);
}

/* For a short part, XXH3 lets a small change of the seed cancel one of the bytes. */
static uint64_t key_of(const struct additions *additions, uint64_t group, struct str part)
{
    return XXH3_64bits_withSeed(part.ptr, part.len,
                                XXH3_64bits_withSeed(&group, sizeof group, additions->host));
}

bool additions_repeat(struct additions *additions, uint64_t group, struct str part, struct str by)
{
    uint64_t key = key_of(additions, group, part);
    uint64_t own = XXH3_64bits_withSeed(by.ptr, by.len, key);
    if (seen_cache_add(&additions->cache, key)) {
        seen_cache_add(&additions->cache, own);
    }
    return !seen_cache_has(&additions->cache, own);
}

bool additions_have(const struct additions *additions, uint64_t group, struct str part)
{
    return seen_cache_has(&additions->cache, key_of(additions, group, part));
}

void additions_count(struct additions *additions, uint64_t group, struct str part, uint64_t most)
{
    uint64_t key = key_of(additions, group, part);
    uint64_t count = 1;
    while (!seen_cache_add(&additions->cache, key + count) && count < most) {
        count++;
    }
}

void additions_count_distinct(struct additions *additions, uint64_t group, struct str part,
                              struct str by, uint64_t most)
{
    uint64_t key = key_of(additions, group, part);
    if (seen_cache_add(&additions->cache, XXH3_64bits_withSeed(by.ptr, by.len, key))) {
        additions_count(additions, group, part, most);
    }
}

bool additions_reach(const struct additions *additions, uint64_t group, struct str part,
                     uint64_t most)
{
    return seen_cache_has(&additions->cache, key_of(additions, group, part) + most);
}
