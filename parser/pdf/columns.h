/* The order in which the lines of a page are read. */
#pragma once

#include "parser/pdf/layout.h"

/* Most PDFs draw their text in reading order, tables cell by cell, and that order is kept. It is
 * mended where columns of prose stand side by side, and where something is drawn after what lies
 * wholly beneath it. Sets each line's `column`. */
void columns_order(struct layout *layout);
