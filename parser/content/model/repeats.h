/* Text that a page has twice: once for each size of screen, or in a post and the reply that quotes
 * it. */
#pragma once

#include "parser/content/model/blocks.h"

/* Clears `is_kept` for each run of kept blocks that is such a copy of earlier kept ones, unless it
 * is short. Code and the cells of tables stay, unless they are quoted. */
void repeats_drop(const struct blocks *blocks, bool only_in_quotes, bool *is_kept);
