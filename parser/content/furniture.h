/* What the software behind a manual or a forum sets among the content. It is too close to the text
 * for its place to give it away, so it is known by its form, and dropped before any choice. */
#pragma once

#include "parser/content/outline.h"

/* Drops it as if it were hidden. */
void furniture_drop(struct outline *outline);
