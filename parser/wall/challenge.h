/* Knows the pages with which a site's defences answer a robot, or a site says it is closed for now.
 * Each is about the page that has just been read. */
#pragma once

#include "parser/page/page.h"

/* Whether the page, with this title, is one of them. */
bool challenge_is(const struct page *page, struct str title);

/* Whether it may be one, in words or a language that are not known here. Only the same page at many
 * URLs shows that it is. */
bool challenge_may_be(const struct page *page);
