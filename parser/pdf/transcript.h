/* Writing a PDF's passages, in the forms that a page's text and Markdown have. */
#pragma once

#include "parser/pdf/passages.h"

void transcript_add_text(struct buf *out, const struct passages *passages);
void transcript_add_markdown(struct buf *out, const struct passages *passages);
