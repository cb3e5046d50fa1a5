/* What a page says that it is, and is about. */
#pragma once

#include "parser/content/model/words.h"

enum claim_kind {
    CLAIM_ARTICLE,
    CLAIM_NEWS,
    CLAIM_PRODUCT,
    CLAIM_THREAD,
    CLAIM_LIST,
    CLAIM_SHOP, /* only by its canonical URL */
    CLAIM_KINDS
};

#define CLAIMS_SET_SIZE 32

struct claims {
    unsigned kinds;        /* bits, by Open Graph, JSON-LD, microdata and its canonical URL */
    int depth, slug_words; /* of that URL's path */

    /* Sets of words, in which a word that is absent may now and then seem present. */
    uint64_t title[CLAIMS_SET_SIZE];
    uint64_t description[CLAIMS_SET_SIZE];
};

struct claims claims_read(xmlDocPtr doc);

/* How many of the words are in the set. */
int claims_count(const uint64_t *set, const struct words *words);
