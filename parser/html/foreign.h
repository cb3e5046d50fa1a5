/* Tracks whether a page is inside svg or math. There title, style and script are ordinary
 * elements, and CDATA sections exist. */
#pragma once

#include "common/core/http/html_tag.h"

enum {
    FOREIGN_MAX_DEPTH = 32 /* changes between HTML and foreign content; deeper ones are ignored */
};

/* Zeroed, it stands in HTML. It holds slices of the page. */
struct foreign {
    struct foreign_level {
        struct str name; /* of the element that opened it */
        enum foreign_language {
            FOREIGN_HTML,
            FOREIGN_SVG,
            FOREIGN_MATH,
        } language;
    } levels[FOREIGN_MAX_DEPTH];
    size_t depth;
};

static inline enum foreign_language foreign_language(const struct foreign *foreign)
{
    return foreign->depth ? foreign->levels[foreign->depth - 1].language : FOREIGN_HTML;
}

/* Takes note of a tag and returns its language. While the depth is 0, only the start tags of svg
 * and math need be shown. */
enum foreign_language foreign_track(struct foreign *foreign, const struct html_tag *tag);

/* The text at the start of `rest` inside svg or math, as it is written: up to the next tag, or to
 * the end of the CDATA section that it opens with. */
struct str foreign_text(struct str rest);
