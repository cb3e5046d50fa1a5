/* Reads a response: completes its record, and finds its links and where it redirects to. */
#pragma once

#include "parser/page/page.h"

/* `capture` is absent if the job has none. */
void reader_read(struct page *page, struct stage_job *stage_job, struct str capture);
