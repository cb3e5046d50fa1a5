/* Who wrote a page. */
#pragma once

#include "parser/content/byline.h"

/* Fills the empty `names` with the author's name, or several with ", " between them. False
 * if the page names nobody. */
bool author_find(xmlDocPtr doc, struct byline_places *places, struct buf *names);
