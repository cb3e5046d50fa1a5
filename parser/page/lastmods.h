/* The dates that a sitemap gives its pages, which `revisit adaptive` heeds. */
#pragma once

#include "parser/page/page.h"

/* Sets RECORD_LASTMODS from the sitemap that `page` has just read. */
void lastmods_note(const struct page *page, struct stage_job *stage_job);
