/* Feeds a sitemap's XML to libxml2 in pieces, mending the commonest faults on the way, and stops
 * at shapes that no sitemap has and on which libxml2 would take more than linear time. */
#pragma once

#include "parser/sitemap/sitemap_sink.h"

enum {
    SITEMAP_MAX_PROLOG_BYTES = 64 * 1024, /* before the root element */
    SITEMAP_MAX_MARKUP_BYTES = 1 << 20,   /* of one tag, comment or CDATA section */
    SITEMAP_MAX_ERRORS = 1000000,         /* that are forgiven, such as undeclared prefixes */
    SITEMAP_MAX_DEPTH = 64,
    SITEMAP_MAX_ATTRIBUTES = 64,  /* on one element */
    SITEMAP_MAX_NAMESPACES = 128, /* in scope at once */
    SITEMAP_MAX_NAMES = 10000,    /* distinct ones in the file */
};

struct sitemap_xml;

struct sitemap_xml *sitemap_xml_new(struct sitemap_sink *sink);
void sitemap_xml_feed(struct sitemap_xml *xml, struct str piece);

/* After the last piece: parses what was held back. */
void sitemap_xml_flush(struct sitemap_xml *xml);

/* Reports a document that is still open as damaged, and frees `xml`. */
void sitemap_xml_finish(struct sitemap_xml *xml);
