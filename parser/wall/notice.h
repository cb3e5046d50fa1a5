/* Knows a 200 that reports a failure in place of what its URL gave before. */
#pragma once

#include "parser/page/page.h"

/* Whether a page that was good has become empty, or has lost its values or much of its size and
 * now has little more than an error message. */
bool notice_replaces_page(const struct page *page, const struct stage_job *stage_job);

/* Whether a URL that gave a file, such as an archive or a style sheet, now answers with an HTML
 * page, with nothing, or with a short message. */
bool notice_replaces_file(const struct page *page, const struct stage_job *stage_job);
