/* Puts into words what a crawl has learned of traps. A `reason` is that of a link which the store
 * has under FOUND_LINK_TRAP. */
#pragma once

#include <jansson.h>

#include "common/core/base/buf.h"

/* Each appends a clause: what was learned, and what showed it. */
void learned_add_lesson(struct buf *out, struct str reason);
void learned_add_evidence(struct buf *out, struct str reason);

/* Adds `count` links to their lesson in the object `lessons`. */
void learned_count(json_t *lessons, struct str reason, int64_t count);

/* Appends a summary's rows for those lessons, the largest first. */
void learned_summarize(struct buf *out, json_t *lessons);
