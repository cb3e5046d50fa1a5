/* Content as plain text: an empty line between paragraphs, a line for each list item and table
 * row, a tab between cells. Preformatted text keeps its white space; other control characters go.
 */
#pragma once

#include "common/core/base/buf.h"
#include "parser/content/outline.h"

void plain_write(const struct part *root, struct buf *out);

/* Appends the text within `root` with its white space as it is. */
void plain_write_verbatim(const struct part *root, struct buf *out);
