/* Running headers, footers and page numbers. */
#pragma once

#include "parser/pdf/layout.h"

/* Drops the lines that stand apart at the top or the bottom of a page, and that a nearby page
 * repeats in the same place, with the same words or the next number. */
void margins_drop(struct layout *layout);
