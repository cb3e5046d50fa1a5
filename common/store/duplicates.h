/* The rows that share a digest of their content. The first of them is the original, and the others
 * name it in `duplicate_of`. Callbacks borrow what they are given, and must not use the store. */
#pragma once

#include "common/store/store.h"

/* The first row that has a digest. */
struct store_first_row {
    int64_t digest, seq;
    struct str url, duplicate_of;
    bool has_others; /* later rows have the digest too */
};

/* Sets `version` to a number that stays the same while no other program writes to the store, or to
 * 0 if the database cannot tell. */
bool store_read_version_of_others(struct store *store, int64_t *version, struct error *err);

/* In both, `digests` are decimal numbers with commas between. */
bool store_find_first_rows(struct store *store, struct str digests,
                           void (*on_row)(void *ctx, const struct store_first_row *row), void *ctx,
                           struct error *err);

/* Sets `duplicate_of` anew in every row that has one of them. It may be repeated. */
bool store_settle_duplicates(struct store *store, struct str digests, struct error *err);
