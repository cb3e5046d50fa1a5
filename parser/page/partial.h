/* Which pages a limit has cut although the operator did not ask for it. They leave a round
 * incomplete. */
#pragma once

#include "parser/page/page.h"

/* For a page that has just been read. */
enum stage_job_cut partial_cause(const struct page *page, const struct stage_job *stage_job);
