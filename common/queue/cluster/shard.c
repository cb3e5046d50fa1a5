#include "common/queue/cluster/shard.h"

#include <stdio.h>

#include "common/core/base/mem.h"
#include "common/core/url/url.h"
#include "common/redis/slot.h"

/* The least number whose digits hash to one of `width` slots from `first` on. */
static unsigned tag_within(size_t first, size_t width)
{
    for (unsigned number = 0;; number++) {
        char digits[16];
        snprintf(digits, sizeof digits, "%u", number);
        if (slot_of_key(str_of(digits)) - first < width) {
            return number;
        }
    }
}

/* A stored format. The tags 1, 2, 3... would leave some masters with twice the shards of others. So
 * the slots are cut into equal parts, and each shard's tag falls in the middle half of its part. */
struct shard_prefix shard_prefix(const struct endpoint *endpoint, size_t shard, size_t count)
{
    struct shard_prefix prefix;
    const char *name = endpoint->name;
    if (endpoint->redis.kind != REDIS_URL_CLUSTER) {
        snprintf(prefix.text, sizeof prefix.text, "%s:", name);
    } else if (shard == SHARD_HUB) {
        snprintf(prefix.text, sizeof prefix.text, "%s:{%s:fetch}:", name, name);
    } else {
        size_t part = SLOT_COUNT / count;
        snprintf(prefix.text, sizeof prefix.text, "%s:{%u}:", name,
                 tag_within((shard - 1) * part + part / 4, part / 2));
    }
    return prefix;
}

struct shard_prefix shard_prefix_of_group(struct str group)
{
    struct shard_prefix prefix;
    snprintf(prefix.text, sizeof prefix.text, "%.*s:{%.*s:fetch}:", STR_ARG(group), STR_ARG(group));
    return prefix;
}

size_t shard_of_site(struct str site, size_t count)
{
    return count ? 1 + url_host_shard(site, (uint32_t)count) : SHARD_HUB;
}

char *shard_prefix_beside(const char *name, struct str key)
{
    struct str tag = slot_hashed_part(key);
    bool can_be_tag = str_find(tag, '}') == tag.len && str_find(tag, '\0') == tag.len;
    return can_be_tag ? mem_printf("%s:_beside:{%.*s}:", name, STR_ARG(tag))
                      : mem_printf("%s:_beside:{%u}:", name, tag_within(slot_of_key(key), 1));
}
