/* Words the lines that tell the operator what a seed's redirect did to the scope. */
#pragma once

#include "common/queue/stage/stage_batch.h"

/* `hop` has a new root. */
void scope_notice_moved(struct stage_batch *batch, const struct job *hop);

/* `job` is the last of its seed's chain, which has led to `end`, outside the prefix. */
void scope_notice_left(struct stage_batch *batch, const struct job *job, const struct url *end);
