/* `require`: a page that lacks a field which it should have fails, and does not pass as changed. */
#pragma once

#include "parser/page/page.h"

/* Whether the page that has just been read has a value for the field `name`. */
bool requirement_is_met(const struct page *page, const char *name);

/* For a page that has just been read. It may fail the record, and call off its redirect. */
void requirement_check(struct page *page, struct stage_job *stage_job);
