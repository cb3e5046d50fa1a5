/* The text of a node, as a field has it. */
#pragma once

#include "parser/dom/node.h"

/* Appends the text as a reader sees it: without scripts, styles and gutters, with each formula
 * once, with a space between blocks, and with white space collapsed and trimmed. */
void node_text_add(struct buf *out, const xmlNode *root);

/* The same without what is struck out within `root`, such as an earlier price. */
void node_text_add_standing(struct buf *out, const xmlNode *root);
