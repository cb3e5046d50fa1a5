/* Whether an answer may come from a wall rather than from its page. lua/lib/wall/suspicion.lua
 * decides.
 */
#pragma once

#include "common/queue/stage/stage_batch.h"
#include "parser/page/page.h"

/* Judges the page that has just been read. `is_watching` says that some origin has suspects. */
struct stage_finding suspicion_judge(struct page *page, const struct stage_job *stage_job,
                                     bool is_watching);

/* For an answer that is no wall's. It fails the record of a challenge, and of a 401, a 403 or an
 * error message from a page that was good, so that the row keeps its content. */
void suspicion_fail_refusal(const struct page *page, struct stage_job *stage_job, bool was_suspect);
