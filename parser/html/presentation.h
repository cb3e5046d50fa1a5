/* The attributes `style` and `background`, which may load an image from any tag. Few pages use them
 * for that, and the others can be read without looking at every tag. */
#pragma once

#include "common/core/base/str.h"

/* False only if no such attribute in `html` holds a URL. It reads no tags, and is much faster. */
bool presentation_may_load(struct str html);

/* Whether a browser heeds `background` on the element. */
bool presentation_has_background(struct str element);
