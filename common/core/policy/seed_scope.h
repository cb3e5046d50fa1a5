/* What becomes of the scope when a seed redirects. Pure. */
#pragma once

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"

enum seed_scope_change {
    SEED_SCOPE_KEPT,
    SEED_SCOPE_MOVED, /* to the hop's root */
    SEED_SCOPE_LEFT,  /* the prefix would have widened, so the hop's links are not followed */
};

/* Sets the root and JOB_LEAF of `hop`, which job_redirect() made of a seed or of a seed's hop. */
enum seed_scope_change seed_scope_follow(const struct settings *settings, const struct job *job,
                                         struct job *hop);
