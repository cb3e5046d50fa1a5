/* The reasons for which a link is not taken, by the words under which `trawl status` counts them.
 */
#pragma once

#include <jansson.h>

#include "common/store/store.h"

struct put_off_reason {
    const char *word;
    const char *because; /* a clause about the link */
    const char *cure;    /* what the user does to have it taken */
};

/* NULL for a word that it does not know. */
const struct put_off_reason *put_off_find(struct str word);

/* Whether `skipped`, the tallies of links not taken, has a reason whose links the store remembers.
 */
bool put_off_is_among(const json_t *skipped);

/* The links that the store has put off, for json_decref(): `reasons`, each with its `reason`,
 * `links`, `because` and `cure`; and `learned`, from each lesson on traps to its count of links.
 * It reads all those links. NULL on failure. */
json_t *put_off_read(struct store *store, struct error *err);

/* Appends a row of a summary for each reason for which the crawl `key` has links put off. Removes
 * from `skipped`, the tallies of links not taken, any reason whose links have all been taken since.
 * What the crawl has learned of traps goes to `learned` instead. */
void put_off_summarize(struct buf *out, struct buf *learned, struct store *store, const char *key,
                       json_t *skipped);
