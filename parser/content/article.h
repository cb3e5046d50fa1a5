/* A page that is one article can be cut much closer than a manual's page or a listing, where
 * links, short lines and repeated items are the content. */
#pragma once

#include "parser/content/outline.h"

/* `heart`, within `scope`, is where the page's prose is densest. Parts have their labels. */
bool article_is_present(const struct outline *outline, const struct part *region,
                        const struct part *main_block);

/* Drops what surrounds and interrupts the article, and returns the part that holds it. */
const struct part *article_extract(struct outline *outline, struct part *region,
                                   struct part *main_block);
