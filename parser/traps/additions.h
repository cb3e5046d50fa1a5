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

/* A `group` keeps different questions about one `part` apart. It is one of these, or a digest. */
enum {
    ALONE, /* a parameter of a link that has no other */
    AMONG_OTHERS,
    CHANGED_BY_THINGS,
    SEGMENTS,
    SEGMENTS_WITH_QUERY,
    DEPTH_OF_SEGMENTS,
    SEGMENTS_AT_MANY_DEPTHS,
    PATH_OF_TOKEN,
    VALUES_OF_TOKEN,
    WITHOUT_TOKENS,
    PATH_WITHOUT_TOKENS,
    BELOW_TOKENS,
    LISTED_IDS,
    NAMES_OF_PAGES,
    PLAIN_PATHS,
    CARRIED,
    LABELS,
    VIEWS,
    VALUES_OF_VIEW,
    SIBLINGS_OF_PAGES,
    SIBLING_VIEWS,
    LISTED_AT_DEPTH /* and one for each further segment */
};

/* Notes that `by` has the part. Returns whether another had it first. */
bool additions_repeat(struct additions *additions, uint64_t group, struct str part, struct str by);
bool additions_have(const struct additions *additions, uint64_t group, struct str part);

/* The first counts one more, up to `most`. The second says whether there have been so many. */
void additions_count(struct additions *additions, uint64_t group, struct str part, uint64_t most);
bool additions_reach(const struct additions *additions, uint64_t group, struct str part,
                     uint64_t most);

/* Counts one more only if the part has not been counted for `by`. */
void additions_count_distinct(struct additions *additions, uint64_t group, struct str part,
                              struct str by, uint64_t most);
