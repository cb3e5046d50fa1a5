/* Whether a page asks search engines to pass it over, which keeps it out of a sitemap. */
#pragma once

#include "parser/page/page.h"

/* Sets RECORD_UNINDEXED if the HTML page that has just been read says noindex, or names another URL
 * as canonical. */
void indexing_note(const struct page *page, struct stage_job *stage_job);

/* Returns the target of the first Link header in `head` that names a canonical URL, or absent. */
struct str indexing_canonical_in_head(struct str head);
