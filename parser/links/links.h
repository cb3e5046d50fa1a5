/* The links of one page, resolved: each once, in page order. Zeroed is ready. */
#pragma once

#include "common/core/url/url.h"
#include "parser/links/href_set.h"

enum link_trait {
    LINK_IS_ASSET = 1, /* and nothing else */
    LINK_IS_NOFOLLOW = 2,
    LINK_IS_SITEMAP = 4,
    LINK_IS_UNSELECTED = 8, /* the page has `follow` selectors, and none of them chose it */
    LINK_IS_VOUCHED = 16,   /* robots.txt names it */
    LINK_IS_BARRED = 32,    /* it is to be checked, and its own links left alone */
    LINK_IS_NEXT = 64,      /* a rule's `next` has made it */
    LINK_IS_EMBEDDED = 128, /* it is an asset, whether or not the page links to it too */
    LINK_IS_FRAMED = 256,   /* a frame shows it, and the crawl fetches what pages need */
    LINK_IS_NEEDED = LINK_IS_EMBEDDED | LINK_IS_FRAMED,
};

struct link {
    struct url url;
    struct str after; /* as in struct scanner_link */
    unsigned traits;
    const char *bar; /* for follow.c: why it is put off, or NULL */
    size_t kind_at;  /* for study.c */
};

struct links {
    struct link *items;
    size_t count;
    size_t dropped; /* past the limit on their number or their bytes */

    /* What links_add() resolves against. */
    const struct url *base;
    const char *encoding;
    const struct url *routed; /* links to its host keep their routes; or NULL */

    size_t capacity, bytes;
    struct href_set known;
};

/* Empties it for a page with about `expected` links. */
void links_reset(struct links *links, size_t expected);
void links_clear(struct links *links);

/* Passes over what is no http(s) URL. Of a link and its repeat, the more inviting wins. Returns
 * the link if it is new, which lasts until the next is added; or else NULL. */
struct link *links_add(struct links *links, struct str href, unsigned traits);

/* Marks a link as chosen by a `follow` selector, or adds it so. A selector is the operator's word,
 * and wins over nofollow. */
void links_select(struct links *links, struct str href, unsigned traits);

void links_drop_userinfo(struct links *links);

/* Appends them as a JSON array. */
void links_write(const struct links *links, struct buf *out);
