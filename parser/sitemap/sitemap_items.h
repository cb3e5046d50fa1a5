/* Picks the entries out of the elements of a urlset, a sitemap index, an RSS or an Atom feed. */
#pragma once

#include <libxml/xmlstring.h>

#include "common/core/base/buf.h"
#include "parser/sitemap/sitemap_sink.h"

/* Stands in the text for an '&' that began no reference. XML allows DEL, and no URL holds one. */
#define SITEMAP_BARE_AMPERSAND '\x7F'

/* A start tag, as libxml2's SAX2 interface gives it. */
struct sitemap_element {
    const char *name;
    const xmlChar *prefix;
    const xmlChar *uri;
    const xmlChar **namespaces; /* prefix and URI of each that it declares */
    size_t namespace_count;
    const xmlChar **attributes; /* name, prefix, URI, value and value's end of each */
    size_t attribute_count;
};

/* What an item can hold, the better of each pair first. */
enum sitemap_field {
    SITEMAP_URL,
    SITEMAP_SPARE_URL,
    SITEMAP_DATE,
    SITEMAP_SPARE_DATE,
    SITEMAP_FIELD_COUNT,
};

/* Zeroed and given a sink, it is ready. */
struct sitemap_items {
    struct sitemap_sink *sink;
    bool has_entities; /* the document declares some */
    int depth;         /* open elements */

    /* Private. */
    const struct sitemap_format *format;
    int item_depth; /* 0 outside an item */
    const xmlChar *item_prefix;
    const xmlChar *item_uri;
    struct buf fields[SITEMAP_FIELD_COUNT];
    struct buf *open_field;
    bool skipped_entity;
};

/* These stop the sink at a root of another kind, and at the root's end. */
void sitemap_items_open(struct sitemap_items *items, const struct sitemap_element *element);
void sitemap_items_close(struct sitemap_items *items);

void sitemap_items_text(struct sitemap_items *items, struct str text);
void sitemap_items_clear(struct sitemap_items *items);
