/* What a link check has learned of each URL that it requested, by which its links are judged. A URL
 * is found under any of its spellings, as /~a is for /%7Ea. */
#pragma once

#include "common/core/url/url.h"
#include "common/export/link_verdict.h"
#include "common/store/disk_map.h"

/* Zeroed but for `map`, which the owner opens and closes, it is ready. */
struct link_targets {
    struct disk_map *map;
    int64_t unchecked; /* how many URLs were asked about, and had no record */

    /* Private. */
    struct url url;
    struct buf key, target, chain, text;
};

/* Where a link ends. Its strings are JSON, or absent; they last until the next call. */
struct link_end {
    enum link_health health;
    struct str status, reason, detail;
    struct str redirects; /* an array of the URLs that follow the link's own */
    bool lacks_anchor;    /* nothing but its fragment is at fault */
};

void link_targets_clear(struct link_targets *targets);

void link_targets_add(struct link_targets *targets, const struct record *record);

/* Follows a link through its redirects. `fragment`, without its '#', may be absent. */
struct link_end link_targets_follow(struct link_targets *targets, struct str href,
                                    struct str fragment);
