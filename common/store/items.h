/* The items that have a key, and what each page lists of them. Callbacks borrow what they are
 * given, and must not use the store. A store of an earlier schema, opened to read, has no items. */
#pragma once

#include "common/core/refresh/item_change.h"
#include "common/store/store.h"

/* Gives the listings of each of `pages`, which is a JSON array of item_page_id(). */
bool store_read_listings(struct store *store, struct str pages,
                         void (*on_listing)(void *ctx, size_t index, int64_t item,
                                            struct str fields),
                         void *ctx, struct error *err);

/* Both are JSON arrays, and a mark names its item once. It may be repeated.
 *
 *     listings  [[item, page, url, key field, fields as a string]...]; [item, page] removes one
 *     marks     [[item, enum item_cause, round, time]...], for the items that may have changed */
bool store_write_listings(struct store *store, struct str listings, struct str marks,
                          struct error *err);

/* Brings every marked item up to date with its listings. Several processes may do so at once. */
bool store_settle_items(struct store *store, struct error *err);

/* Gives up to `most` of the items that no page lists and that are not gone yet, from a cursor. */
bool store_read_unlisted(struct store *store, int64_t *cursor, int64_t most,
                         void (*on_item)(void *ctx, int64_t item, struct str url,
                                         int64_t unlisted_in),
                         void *ctx, struct error *err);

/* Gives the items that belong to a page, which is the first of those that list them: with
 * `changed_in` those that this round found new, changed or gone, and else all that are not gone. */
bool store_read_items(struct store *store, int64_t page, int64_t changed_in,
                      void (*on_item)(void *ctx, const struct item_row *item), void *ctx,
                      struct error *err);

/* Gives how many items there are of each change in the last round, and how many are "unlisted". */
bool store_count_items(struct store *store, int64_t round,
                       void (*on_count)(void *ctx, struct str change, int64_t count), void *ctx,
                       struct error *err);

/* Makes every item unchanged that no news has come of since before `round`. */
bool store_age_items(struct store *store, int64_t round, struct error *err);
