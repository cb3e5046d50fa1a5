/* What the second network knows besides: how the first has judged the blocks around each one.
 * A change here calls for tests/tools/train_content.py. */
#pragma once

#include "parser/content/model/blocks.h"
#include "parser/content/model/table.h"

/* `chances` has for each block the probability that it is content. */
void context_add(struct table *table, const struct blocks *blocks, const float *chances);
