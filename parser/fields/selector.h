/* A selector of any kind: CSS, `xpath:`, `json:` or `jsonld:`. */
#pragma once

#include "parser/fields/evaluator.h"
#include "parser/fields/match.h"

enum {
    SELECTOR_MAX_BYTES = 4096
};

/* At most one member is set; `json` tells which kind of page it is for. */
struct selector {
    struct css_selector *css;
    struct xpath_selector *xpath;
    struct json_path *json;
    struct jsonld_selector *jsonld;
};

/* False, with the position of the fault, if `text` is bad. See css.h for `in_item`. */
bool selector_init(struct selector *selector, struct evaluator *evaluator, struct str text,
                   bool in_item, struct error *err);

/* The same for one that must find elements of a page: CSS or `xpath:`, and no text or attribute. */
bool selector_init_for_elements(struct selector *selector, struct evaluator *evaluator,
                                struct str text, struct error *err);
void selector_clear(struct selector *selector);

/* `scope` is the page, or an item that another selector matched. See json_path.h for `spread`. */
void selector_each(const struct selector *selector, struct evaluator *evaluator,
                   const struct match *scope, bool spread, struct match_sink sink);
