/* Tells whether a page forwards: whether its Refresh header or meta refresh is there to send its
 * reader on to another page, as a redirect would. */
#pragma once

#include "parser/page/page.h"

/* If so, it sets the page's `location` and returns true. The page's links must have been read.
 * `scanner` holds the scan of its body, or is NULL if that is not HTML. */
bool forward_find(struct page *page, const struct url *url, struct str head,
                  const struct scanner *scanner);

/* The same for a rendered page whose script has gone to `href`, which may be NULL. */
bool forward_by_script(struct page *page, const struct url *url, const char *href);
