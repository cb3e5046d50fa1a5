/* Reading an HTML tree with no allocation and no recursion. */
#pragma once

#include <libxml/tree.h>

#include "common/core/base/buf.h"

static inline bool node_is(const xmlNode *node, const char *name)
{
    return node && node->type == XML_ELEMENT_NODE && node->name[0] == (xmlChar)name[0] &&
           strcmp((const char *)node->name, name) == 0;
}

/* libxml2 makes the text of a script or a style sheet a CDATA section. */
static inline bool node_is_text(const xmlNode *node)
{
    return node->type == XML_TEXT_NODE || node->type == XML_CDATA_SECTION_NODE;
}

/* The node after `node` in document order, or NULL when `root` has no more. */
xmlNode *node_next(const xmlNode *node, const xmlNode *root);

/* Borrowed; NULL if `node` lacks it or is no element. */
const char *node_attribute(const xmlNode *node, const char *name);

/* Whether it holds only the numbers of lines of code. `classes` is its attribute `class`. */
bool node_is_gutter(const xmlNode *node, struct str classes);

/* By its name, or by a line through it that its style or a utility class asks for. */
bool node_is_struck(const xmlNode *node);

/* Whether it is a `code` that follows another in a `pre` which holds whole listings, such as one
 * for each language, and not the tokens of one. */
bool node_is_next_listing(const xmlNode *node);
