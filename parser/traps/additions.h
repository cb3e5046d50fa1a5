/* What a parser remembers of the parts that links add to their pages' URLs. A thing's id is added
 * once, and a filter or an action on page after page. Zeroed is ready. */
#pragma once

#include "parser/links/seen_cache.h"

struct additions {
    uint64_t host; /* a digest of the origin that the calls are about */

    /* Private. */
    struct seen_cache cache;
};

void additions_clear(struct additions *additions);

/* In these, `group` keeps different questions about one `part` apart. */

/* Notes that `by` has the part. Returns whether another had it first. */
bool additions_repeat(struct additions *additions, uint64_t group, struct str part, struct str by);
bool additions_have(const struct additions *additions, uint64_t group, struct str part);

/* The first counts one more, up to `most`. The second says whether there have been so many. */
void additions_count(struct additions *additions, uint64_t group, struct str part, uint64_t most);
bool additions_reach(const struct additions *additions, uint64_t group, struct str part,
                     uint64_t most);
