/* The digests by which the store finds a page's duplicates: one of its body, and one of its text,
 * which leaves out clocks and tokens. A stored format, since rows keep them. */
#pragma once

#include "parser/page/page.h"

/* Gives the record of a good page its digests. It gets that of its text only if its main content
 * was extracted, if it names a canonical URL on its host, or if it had that digest before. */
void digests_note(struct page *page, struct stage_job *stage_job);

/* Whether a line of text has a number and a sign of money. */
bool digests_is_price(struct str line);

/* A digest of an HTML page's text alone, without clocks and tokens. */
int64_t digests_of_wording(struct page *page, const struct stage_job *stage_job);

/* Gives the record the digest of its text in any case. Sets `page->text` to the lines that the page
 * shows, less its menus, clocks and tokens. Returns a digest of all else that tells the page from
 * others: its images, its fields and, if it has little text, its links. */
int64_t digests_read_text(struct page *page, struct stage_job *stage_job);
