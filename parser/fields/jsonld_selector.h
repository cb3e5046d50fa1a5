/* `jsonld:Type.path`: the things of a type in a page's JSON-LD, and a path into each. */
#pragma once

#include "parser/fields/evaluator.h"
#include "parser/fields/match.h"

/* Reads all that is left at the cursor; NULL if it is bad. */
struct jsonld_selector *jsonld_selector_new(struct cursor *cursor);
void jsonld_selector_free(struct jsonld_selector *selector);

/* Searches the scripts within `scope`. Things at the top of a script or of its @graph come before
 * those within another thing, such as a product's related products. */
void jsonld_selector_each(const struct jsonld_selector *selector, struct evaluator *evaluator,
                          const xmlNode *scope, struct match_sink sink);
