/* Knowing a listing by its shape, whatever it declares: products, results, teasers or posts. */
#pragma once

#include "parser/content/outline.h"

/* Whether `scope` is mostly like records side by side, `heart` being among them or slight. */
bool listing_is_present(const struct part *region, const struct part *main_block);
