/* Which of a page's items have a key, and so an identity of their own. Pure.
 *
 * A page's `keys` say which rule made each run of its items: [["sku",50],[null,3]] is 50 items
 * whose key is the field `sku`, and then 3 with none. A stored format. */
#pragma once

#include "common/core/job/record.h"

/* Adds a run to `keys`, which is empty or a whole array. `field` may be NULL. */
void item_keys_add(struct buf *keys, const char *field, int64_t count);

/* The first field that is a key, as JSON; or absent. */
struct str item_keys_first(struct str keys);

/* Start with the first two set. */
struct item_walk {
    struct str items, keys;

    /* JSON, of the item that item_next() has reached. `key` is absent if it has none. */
    struct str item, field, key;
    int64_t left;
};

bool item_next(struct item_walk *walk);

/* The record's items that have no key, as an array; absent if there are none. It lies in the
 * record or in `scratch`. `keys` may be absent. */
struct str item_unkeyed(const struct record *record, struct str keys, struct buf *scratch);

/* Whether the record has nothing to compare but items with a key. */
bool item_is_all_of(const struct record *record, struct str keys);

/* What names an item that has a key, wherever on `host` it is listed. 42 and "42" are one key. */
int64_t item_id(const struct item_walk *walk, struct str host);

/* What names the row of `record` among the pages that list items. */
int64_t item_page_id(const struct record *record);
