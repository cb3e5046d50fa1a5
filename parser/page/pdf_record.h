/* What a record keeps of a PDF, and what it says of one that yields no text. */
#pragma once

#include "parser/page/page.h"

/* Sets the title, and the text and Markdown as far as they are kept.
 *
 * A reason for having no text that will hold for as long as the file is the same goes only into
 * `error_detail`, so that later rounds need not fetch the file again. A reason that may pass fails
 * the job with the error `pdf`, so that stored text stays, and `retry` or a round tries again. */
void pdf_record_fill(struct page *page, struct stage_job *stage_job);
