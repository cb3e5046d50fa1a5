/* Finds the URLs that CSS loads: those of url(), src(), image-set() and @import. It splits tokens
 * as CSS Syntax Level 3 does, in linear time. */
#pragma once

#include "common/core/base/buf.h"

/* Set `rest` to a style sheet or to a style attribute's value, and leave the others zeroed. */
struct style_reader {
    struct str rest;
    size_t depth;       /* of parentheses */
    size_t set_depth;   /* at which strings are the images of an image-set(); or 0 */
    bool expects_url;   /* after "@import", or after "url(" if a string follows */
    bool is_in_prelude; /* of an at-rule such as @namespace, whose URLs load nothing */
};

/* The next URL as it is written, without its quotes: a slice of the CSS, or absent at its end.
 * A URL that is empty or only a fragment loads nothing, and is passed over. */
struct str style_next_url(struct style_reader *reader);

/* `raw` with its escapes undone: `raw` itself, or else the new contents of `scratch`. */
struct str style_unescape(struct str raw, struct buf *scratch);

/* Appends `url` in a form that may stand between either kind of quotes, or in url() without any. */
void style_add_escaped(struct buf *out, struct str url);

/* A style sheet in UTF-8, by its byte order mark, `content_type` (which may be absent), its
 * @charset rule, or else a guess. The result is part of `bytes`, or the contents of `scratch`. */
struct str style_to_utf8(struct str content_type, struct str bytes, struct buf *scratch);
