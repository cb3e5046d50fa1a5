/* Works out an item's values and its change from the pages that list it now. Pure. */
#pragma once

#include "common/core/base/buf.h"

/* A row of the table `items`, as far as it can change. `fields` is absent if there is no row. */
struct item_row {
    struct str fields, previous, state; /* JSON */
    struct str change, first_seen_at, changed_at;
    int64_t round;       /* the last that had news of it */
    int64_t unlisted_in; /* the round since which no page lists it, unless it is gone; or 0 */
};

/* Why an item is looked at. A stored format. */
enum item_cause {
    ITEM_VISITED,  /* a page has begun or ceased to list it, or lists other values */
    ITEM_REREAD,   /* the same, but because the settings changed and not the site */
    ITEM_COMPLETE, /* every page that could list it has been seen since it was unlisted */
};

struct item_news {
    enum item_cause cause;
    int64_t round;
    struct str at;
    struct str key_field; /* as JSON */
    struct str listings;  /* a JSON array of its values on each page, the latest first */
};

/* Zeroed, it is ready, and it can be used again and again. */
struct item_change {
    struct item_row row;    /* points into this, and into what it was made from */
    struct buf differences; /* [[field, old, new]...] from the round before */

    /* Private. */
    struct buf fields, state, order;
};

/* `change->row` has no `fields` if the item is to be forgotten. */
void item_change_judge(struct item_change *change, const struct item_row *stored,
                       const struct item_news *news);

void item_change_clear(struct item_change *change);
