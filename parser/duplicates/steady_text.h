/* Removes from a page's text what differs on each visit: clocks, timings and tokens. Pure. */
#pragma once

#include "common/core/base/buf.h"

/* Appends `text` without those words. Tokens stay if `path` has them, or if there are so many that
 * they must be the content. */
void steady_text_add(struct buf *out, struct str text, struct str path);
