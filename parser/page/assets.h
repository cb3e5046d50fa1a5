/* Adds to a page's links what it needs in order to be shown, as far as the crawl wants that. */
#pragma once

#include "parser/page/page.h"

/* Whether the settings want any asset. If not, there is no need to look for them. */
bool assets_are_wanted(const struct settings *settings);

/* The link traits that say how the page needs the link; 0 if the crawl does not want it for that.
 */
unsigned assets_traits_of(struct page *page, const struct scanner_link *link);

/* Adds what the body loads, if it is a style sheet. */
void assets_add_of_style_sheet(struct page *page, const struct url *url);
