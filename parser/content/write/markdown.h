/* Content as CommonMark with GFM tables. It holds no raw HTML, and links only to http(s) URLs. */
#pragma once

#include "common/core/base/buf.h"
#include "common/core/url/url.h"
#include "parser/content/outline.h"

enum {
    /* Short links under a long base would otherwise multiply a page's size. Once this many bytes
     * of URLs are written, further links become their text and images are left out. */
    MARKDOWN_MAX_URL_BYTES = 16 * 1024 * 1024
};

/* Without a `base`, links and images become their text. */
void markdown_write(const struct part *root, const struct url *base, struct buf *out);
