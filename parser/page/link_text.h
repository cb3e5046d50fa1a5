/* The words by which a reader knows a link. */
#pragma once

#include "parser/dom/node.h"

enum {
    LINK_TEXT_MAX_BYTES = 200
};

/* Replaces `text` with the element's text, in which an image counts as its `alt`; or else with its
 * label or title. White space is collapsed, and a longer text ends in an ellipsis. */
void link_text_read(struct buf *text, const xmlNode *element);
