/* What a reader sees of an HTML page, in one pass and without a tree. Character references stay as
 * they are written, since the text is only compared. Pure. */
#pragma once

#include "common/core/base/buf.h"

/* Each has a line for each paragraph, row, link and the like. Zeroed is ready. */
struct visible_text {
    struct buf text;
    struct buf around;  /* the text within nav, aside and footer */
    struct buf sources; /* of images and frames outside those, and JSON for scripts to show */
    struct buf hrefs;
};

void visible_text_read(struct visible_text *visible, struct str html);
void visible_text_clear(struct visible_text *visible);
