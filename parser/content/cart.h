/* The form by which a page's product is bought. Other forms are clutter, but this one often holds
 * the price. */
#pragma once

#include "parser/content/outline.h"

/* The first part that shows a price in such a form within `region`. NULL if there is none, or if
 * the region has several such forms, as a list of products does. */
const struct part *cart_find_price(const struct part *region);

/* Whether `region` has such a price, and so little text that all of it is about the product. */
bool cart_is_on_small_page(const struct part *region);
