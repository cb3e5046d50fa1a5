/* The page at the top of a mirror. It lists the seeds, and leads straight on if there is one. */
#pragma once

#include "cli/mirror/catalog.h"

/* Where no seed has a page, as when the seed is a sitemap, it lists the other pages. */
void front_page_write(const struct catalog *catalog, struct buf *out);
