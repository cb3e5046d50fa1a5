/* Which picture an `img` shows, though it loads lazily or comes in several sizes. */
#pragma once

#include "parser/dom/attribute.h"

/* Returns its address as written, or an empty one. */
struct str image_source(const xmlNode *image);
