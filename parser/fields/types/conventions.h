/* How a locale writes numbers, currencies and dates, by ICU's data. */
#pragma once

#include <jansson.h>
#include <unicode/uloc.h>

#include "common/core/base/buf.h"

enum {
    CONVENTIONS_CACHED = 16,
    CONVENTIONS_LONGEST_SIGN = 12 /* of a currency, in bytes */
};

/* Where the locale is not known, the marks and the order are 0, and the names are English. */
struct conventions {
    char tag[36];
    uint32_t decimal_mark, group_mark;
    char date_order;    /* which comes first: 'd', 'm' or 'y' */
    json_t *months;     /* a name in lower case, without a final dot, to its number */
    json_t *currencies; /* a sign to its ISO code, or to "" if it stands for several */
};

/* Zeroed is ready. */
struct conventions_cache {
    struct conventions *known[CONVENTIONS_CACHED];
    size_t next;
};

/* `tag` is such as "de", "de-CH" or "de_CH"; or absent, or anything else. The result is valid until
 * the next call. */
const struct conventions *conventions_find(struct conventions_cache *cache, struct str tag);
void conventions_cache_clear(struct conventions_cache *cache);

bool conventions_knows(struct str tag);

/* Appends UTF-8 `text` with its letter case folded. */
void conventions_add_folded(struct buf *out, struct str text);
