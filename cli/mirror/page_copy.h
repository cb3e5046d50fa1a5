/* Makes the copy of a page that works from a file. Only its URLs change, and the few things that
 * would stop a browser from loading local files. Pure, and in linear time. */
#pragma once

#include "cli/mirror/relink.h"

enum page_copy_trait {
    PAGE_COPY_IS_XHTML = 1,
    PAGE_COPY_IS_RENDERED = 2, /* its scripts have done their work, so they are left out */
};

/* Appends the copy of `html`, which is in UTF-8 whatever it declares. `relink->base` is the page's
 * own URL. */
void page_copy_write(struct relink *relink, struct str html, unsigned traits, struct buf *out);

/* Appends `text` as it must be written between tags or between either kind of quotes. */
void page_copy_add_escaped(struct buf *out, struct str text);
