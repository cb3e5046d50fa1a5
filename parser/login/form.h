/* An HTML form, filled in and sent as a browser would. */
#pragma once

#include <jansson.h>
#include <libxml/tree.h>

#include "common/core/url/url.h"

/* Returns the first form that has a field for each key of `fill`. Otherwise the error names the
 * fields that the page does have. */
const xmlNode *form_find(xmlDocPtr dom, const json_t *fill, struct error *err);

struct form_request {
    struct str action, method, enctype; /* as the page has them; or absent */
    json_t *pairs;                      /* [[name, value]...], for json_decref() */
};

/* What pressing Enter in the form sends, with the values of `fill` typed into it. */
struct form_request form_fill(xmlDocPtr dom, const xmlNode *form, const json_t *fill);
