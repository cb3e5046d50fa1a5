/* Whether a record belongs in a sitemap, and what the sitemap says of it. Pure. */
#pragma once

#include "common/core/job/record.h"
#include "common/core/url/url.h"

enum sitemap_entry_kind {
    SITEMAP_ENTRY_LISTED,
    SITEMAP_ENTRY_NO_PAGE, /* an error, a redirect, an asset, or what a search engine cannot get */

    /* Good pages that are left out. */
    SITEMAP_ENTRY_NOINDEX,
    SITEMAP_ENTRY_NOT_CANONICAL,
    SITEMAP_ENTRY_TOO_LONG,
    SITEMAP_ENTRY_DUPLICATE, /* which only the caller can tell */
    SITEMAP_ENTRY_KINDS
};

/* If the page is to be listed, sets `url` to its URL and `element` to its `url` element, as a line.
 */
enum sitemap_entry_kind sitemap_entry_make(const struct record *record, struct url *url,
                                           struct buf *element);

/* Appends the `loc` element of a URL, which is escaped both for RFC 3986 and for XML. */
void sitemap_entry_add_loc(struct buf *xml, struct str origin, struct str target);
