/* Where a crawl's keys lie. On Redis Cluster its sites are dealt to the shards 1 to `count`, and
 * the hub, which shares the inbox's slot, keeps what concerns them all. Anywhere else `count` is 0
 * and the hub is the whole crawl. Pure. */
#pragma once

#include "common/queue/endpoint.h"

enum {
    SHARD_HUB = 0,
    SHARD_REPLICA_WAIT_MS = 1000, /* for what one shard hands to another */
};

/* What a shard's keys begin with. */
struct shard_prefix {
    char text[224];
};

struct shard_prefix shard_prefix(const struct endpoint *endpoint, size_t shard, size_t count);

size_t shard_of_site(struct str site, size_t count);

static inline size_t shard_first_with_sites(size_t count)
{
    return count ? 1 : SHARD_HUB;
}

/* A prefix for keys of the crawl `name` that lie in the slot of a user's `key`; for free(). */
char *shard_prefix_beside(const char *name, struct str key);

/* On a cluster, where a politeness group keeps its limits: with the hub of the crawl of its name.
 */
struct shard_prefix shard_prefix_of_group(struct str group);
