/* When a page was first published. */
#pragma once

#include "parser/content/byline.h"
#include "parser/fields/types/conventions.h"

/* Fills the empty `date` in ISO 8601: a day such as 2025-01-04, with the time and its zone if the
 * page gives them in that form. False if the page gives no date, or only that of an update.
 * `language` is the page's, and may be absent. */
bool published_find(xmlDocPtr doc, struct byline_places *places, struct str language,
                    struct conventions_cache *cache, struct buf *date);
