/* HTML character references: &amp;, &#38; and the rest. */
#pragma once

#include "common/core/base/buf.h"

enum entity_context {
    ENTITY_IN_TEXT,
    ENTITY_IN_ATTRIBUTE, /* where "&copy=4" is a query's parameter and stays as it is */
};

/* What a browser makes of `raw`: references decoded to UTF-8, line ends turned into "\n" and NUL
 * into U+FFFD. That is `raw` itself if nothing changes, or else the new contents of `scratch`. */
struct str entity_decode(struct str raw, enum entity_context context, struct buf *scratch);

/* How many of the first bytes entity_decode() would leave as they are. */
size_t entity_plain_length(struct str text);
