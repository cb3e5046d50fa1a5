/* What the first network knows of each block: its text, its markup, its place in the page, and
 * what the rules made of it. A change here calls for tests/tools/train_content.py. */
#pragma once

#include "parser/content/model/blocks.h"
#include "parser/content/model/table.h"
#include "parser/content/selection.h"

/* Makes the table, whose cells are for free(). */
struct table features_make(const struct blocks *blocks, const struct selection *selection);
