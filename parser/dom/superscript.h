/* The marks that keep a superscript or a subscript apart from its neighbours in plain text. */
#pragma once

#include "parser/dom/node.h"

/* Static texts, each absent if it is not needed. */
struct superscript_marks {
    struct str before, after;
};

static inline bool superscript_is(const xmlNode *node)
{
    return node_is(node, "sup") || node_is(node, "sub");
}

/* `node` is a sup or a sub, and `last` is the character before it, or 0 at the start of a line. */
struct superscript_marks superscript_mark(const xmlNode *node, char last);
