/* XPath functions for the CSS tests that XPath 1.0 can spell only slowly:
 *
 *   css-attribute(name, test, value)  test: one of ? = ~ | ^ $ *, then i to ignore letter case
 *   css-nth(from_end, of_type, a, b)  the element's position is An+B
 *   css-is-scope(), css-in-scope()    the element is the scope; or is that or within it
 *   css-in-template()                 it is within a template that does not hold the scope */
#pragma once

#include <libxml/xpath.h>

/* Zero it for each page. */
struct css_state {
    const xmlNode *scope;
    /* The element last counted, among all its siblings and among those of its type, so that
     * numbering a long list takes linear time. */
    struct css_position {
        const xmlNode *element;
        long number;
    } counted[2];
};

/* `state` must outlive `context`. */
void css_functions_register(xmlXPathContextPtr context, struct css_state *state);
