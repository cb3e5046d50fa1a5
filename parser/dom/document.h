/* Makes and moves the nodes of a libxml2 document, each in time that does not grow with the tree.
 * Names are in lower case, and all strings are UTF-8 without NULs.
 *
 * Nodes lie in an arena that is freed whole, so no function of libxml2 may free or replace one. */
#pragma once

#include <libxml/tree.h>

#include "common/core/base/buf.h"
#include "common/core/http/html_tag.h"

struct document {
    xmlDocPtr doc;
    size_t nodes;        /* spent of DOM_MAX_NODES */
    size_t copied_bytes; /* spent of DOM_MAX_COPIED_BYTES */

    /* Private. */
    bool has_split_text;
    struct buf name;
    struct buf value;
};

struct document_place {
    xmlNode *parent;
    xmlNode *before; /* NULL for the end */
};

void document_init(struct document *document);

/* Joins text nodes that are neighbours. Releases all but the tree, which it returns. */
xmlDocPtr document_finish(struct document *document);

void document_free(xmlDocPtr doc);

/* These return a node that the caller must put somewhere. */
xmlNode *document_new_element(struct document *document, const char *name);
xmlNode *document_copy_element(struct document *document, const xmlNode *element);

/* Of a repeated attribute, the first counts. */
void document_add_attributes(struct document *document, xmlNode *element,
                             const struct html_tag *tag);
void document_add_text(struct document *document, struct document_place place, struct str text);
void document_add_comment(struct document *document, xmlNode *parent, struct str text);

/* Takes `node` from where it is, if it is anywhere. */
void document_put(struct document_place place, xmlNode *node);

/* Returns `name` in lower case, held by `out`. */
const char *document_lower_name(struct buf *out, struct str name);
