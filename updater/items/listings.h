/* Keeps the store's listings in step with the pages that are written. */
#pragma once

#include "common/core/job/record.h"
#include "common/store/store.h"

/* The pages of one commit. Zeroed is empty. */
struct listings {
    struct listings_page *pages;
    size_t count, capacity;
    bool has_keys; /* some page has, or had */
};

enum listings_visit {
    LISTINGS_IN_ROUND,
    LISTINGS_OUTSIDE_ROUND, /* a request of its own, whose news the next round reports too */
    LISTINGS_REPARSED,
};

/* `record` is to replace `stored`, which may be NULL. It must stay as it is until the write. */
void listings_add(struct listings *listings, const struct record *record,
                  const struct record *stored, enum listings_visit visit);

/* Call it before the rows are written, since a page that equals its row is passed over. */
bool listings_write(const struct listings *listings, struct store *store, struct error *err);

/* Call it after the rows are written. It brings the items up to date. */
bool listings_settle(const struct listings *listings, struct store *store, struct error *err);

void listings_clear(struct listings *listings);
