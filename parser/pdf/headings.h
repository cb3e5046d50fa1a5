/* Which of a PDF's passages are headings, and what its title is. */
#pragma once

#include "parser/pdf/passages.h"

/* A heading is short, and is set larger or bolder than the body. Larger ones get lower levels. */
void headings_mark(struct passages *passages, const struct layout *layout);

/* Appends `declared`, the title that the document gives itself, unless that is a file's name or a
 * placeholder. Otherwise appends what the first page shows as its title, if it has any text. */
void headings_add_title(struct buf *out, struct str declared, const struct passages *passages);
