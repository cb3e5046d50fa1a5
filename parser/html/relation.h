/* What a `link` element or an entry of a Link header leads to. */
#pragma once

#include "common/core/base/str.h"

enum relation {
    RELATION_SEQUENCE = 1, /* the next page or the previous one */
    RELATION_ALTERNATE = 2,
    RELATION_ASSET = 4,
    RELATION_NOFOLLOW = 8,
    RELATION_CANONICAL = 16,
};

/* The relations that a value of `rel` names, as bits. */
unsigned relation_read(struct str rel);

/* Whether the link leads to a page: the next, the previous, or this one in another language.
 * `hreflang` and `type` are its attributes of those names, and may be absent. */
bool relation_is_page(unsigned relations, struct str hreflang, struct str type);
