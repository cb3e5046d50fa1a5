/* A compiled group of CSS selectors, and the walk that finds their matches. */
#pragma once

#include "parser/fields/evaluator.h"
#include "parser/fields/match.h"

/* Reads all that is left at the cursor; NULL if it is bad. See css.h for `in_item`. */
struct css_selector *css_selector_new(struct evaluator *evaluator, struct cursor *cursor,
                                      bool in_item);
void css_selector_free(struct css_selector *selector);

/* Looks at `scope` and all within it. A node matches once, by the first selector that takes it. */
void css_selector_each(const struct css_selector *selector, struct evaluator *evaluator,
                       xmlNode *scope, struct match_sink sink);
