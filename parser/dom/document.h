/* Makes and moves the nodes of a libxml2 document, each in time that does not grow with the tree.
 * Names are in lower case, and all strings are UTF-8 without NULs.
 *
 * Nodes lie in an arena that is freed whole, so no function of libxml2 may free or replace one. */
#pragma once

#include <libxml/tree.h>

#include "common/core/base/buf.h"
#include "common/core/http/html_tag.h"
#include "parser/dom/element.h"
#include "parser/html/entity.h"

struct document {
    xmlDocPtr doc;
    size_t nodes;        /* spent of DOM_MAX_NODES */
    size_t copied_bytes; /* spent of DOM_MAX_COPIED_BYTES */

    /* Private. */
    bool has_split_text;
    struct str html;
    struct str plain; /* a part of that which has nothing to decode */
    struct buf value;
};

struct document_place {
    xmlNode *parent;
    xmlNode *before; /* NULL for the end */
};

/* `html` is the page, of which the tags and texts that are given later are slices. */
void document_init(struct document *document, struct str html);

/* Like entity_decode(), for a slice of the page. The result is valid until the next call. */
struct str document_decode(struct document *document, struct str raw, enum entity_context context);

/* Joins text nodes that are neighbours. Releases all but the tree, which it returns. */
xmlDocPtr document_finish(struct document *document);

void document_free(xmlDocPtr doc);

/* These return a node that the caller must put somewhere. `element` is what element_find() gives
 * for `name`, or NULL. */
xmlNode *document_new_element(struct document *document, const char *name,
                              const struct element *element);
xmlNode *document_copy_element(struct document *document, const xmlNode *element);

/* Of a repeated attribute, the first counts. */
void document_add_attributes(struct document *document, xmlNode *element,
                             const struct html_tag *tag);
void document_add_text(struct document *document, struct document_place place, struct str text);
void document_add_comment(struct document *document, xmlNode *parent, struct str text);

/* Takes `node` from where it is, if it is anywhere. */
void document_put(struct document_place place, xmlNode *node);

/* What element_find() gives for the name of this element of a document. */
const struct element *document_element_of(const xmlNode *node);
