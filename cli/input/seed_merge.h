/* Rewrites a list of seeds once all of it is known: rows for one page become one job, and logins
 * move out of the URLs. */
#pragma once

#include "common/core/job/job.h"
#include "common/core/settings/settings.h"

/* Zeroed is empty. It keeps notes only on the seeds that may have to change. */
struct seed_merge {
    struct seed_note *notes;
    size_t count, capacity;
    bool has_warned;
    json_t
        *logins; /* by origin key, the "USER:PASSWORD" that is to become its basic-auth; or NULL */
};

/* Notes a seed whose line begins at the offset `at`. With `takes_login`, a login in its URL moves
 * to `logins`, unless an earlier seed has given its origin another. */
void seed_merge_note(struct seed_merge *merge, const struct job *job, size_t at, bool takes_login);

/* Rewrites `lines`. A seed that asks for the same page as an earlier one, with an id or meta of its
 * own, is removed, and added to the earlier one's `also`. */
bool seed_merge_apply(struct seed_merge *merge, struct buf *lines, const struct settings *settings,
                      struct error *err);

void seed_merge_clear(struct seed_merge *merge);
