/* Shows the hidden parts of a page that are content all the same. */
#pragma once

#include "parser/content/outline.h"

/* Those are what a click opens, and a page's whole text where it waits for a script or stands in
 * a noscript. */
void reveal_content(struct outline *outline);
