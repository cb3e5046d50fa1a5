/* A page's main content, without navigation and boilerplate. */
#pragma once

#include <libxml/tree.h>

#include "common/core/base/buf.h"
#include "common/core/url/url.h"

/* Elements of the tree, in any order, and perhaps more than once. */
struct content_nodes {
    const xmlNode **items;
    size_t count, capacity;
};

struct content_options {
    const struct url *base; /* of links; it already reflects any <base href> */

    /* What the user has said. With any `chosen`, those are the content and nothing is guessed. */
    struct content_nodes chosen, excluded;
    bool drops_links; /* in Markdown, links and images become their text */
};

/* Appends the content of a tree from dom_parse() as plain text, as Markdown, or both: either
 * buffer may be NULL. It may sort the options' nodes. */
void content_write(xmlDocPtr doc, const struct content_options *options, struct buf *text,
                   struct buf *markdown);
