/* The records of an export. An item with a key comes once, with the page that it belongs to. */
#pragma once

#include "common/store/store.h"

enum records_grain {
    RECORDS_BY_PAGE, /* a page's `items` are those that belong to it, and those without a key */
    RECORDS_BY_ITEM, /* an item with a key is a copy of its page's record, with its own change */
};

/* The callback borrows the record, and returns false to stop. Changes always come by item. */
bool records_read(struct store *store, const struct store_filter *filter, enum records_grain grain,
                  bool (*on_record)(void *ctx, const struct record *record), void *ctx,
                  struct error *err);
