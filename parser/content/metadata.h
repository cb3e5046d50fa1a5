/* What a page says about itself. */
#pragma once

#include <libxml/tree.h>

#include "common/core/base/buf.h"
#include "common/core/url/url.h"
#include "parser/fields/types/conventions.h"

enum {
    METADATA_MAX_PROPERTIES = 256, /* of Open Graph; the rest are left out */
    METADATA_MAX_JSON_DEPTH = 64,  /* a JSON-LD block nested deeper is skipped */
};

/* Appends, for a tree from dom_parse(), one line of JSON:
 *
 *   {"description":...,"canonical":...,"language":...,"author":...,"published":...,
 *    "open_graph":{...},"json_ld":[...]}
 *
 * What is absent is null or empty, and of a repeated value the first counts. Open Graph keys have
 * no "og:". Each valid JSON-LD block is carried as written, less its white space. `cache` serves
 * to read dates, and is best kept from page to page. */
void metadata_write(xmlDocPtr doc, const struct url *base, struct conventions_cache *cache,
                    struct buf *json);
