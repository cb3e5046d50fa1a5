/* Translates CSS selectors to XPath that calls the functions of css_functions.h. */
#pragma once

#include "parser/fields/cursor.h"

enum {
    CSS_MAX_COMPOUNDS = 100,
    CSS_MAX_NESTING = 8, /* of :not(), :is() and :has() */
};

/* One of the selectors that commas separate. Strings that do not apply are NULL. */
struct css {
    char *xpath;           /* true if the context node matches */
    bool takes_text;       /* ::text */
    char *takes_attribute; /* ::attr(x) or @x */
    bool names_template;   /* only then does it match what is within a template */

    /* What every match has, so that most elements need no XPath. */
    char *name;
    char *attribute;
    char *needle; /* within that attribute's value */
};

/* Reads up to a comma or the end. With `in_item`, what is matched must lie within the item, and
 * the selector may start with >. Clear `css` whether or not it succeeds. */
bool css_translate(struct css *css, struct cursor *cursor, bool in_item);
void css_clear(struct css *css);
