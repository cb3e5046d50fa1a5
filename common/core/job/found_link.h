/* A link that the store remembers until it has a row: one that waits to be fetched, or that is put
 * off. Pushed jobs and hops are remembered in the same way.
 *
 * A stored format. On its way to the store it is the JSON array
 *
 *     [url, key of its row, reason, depth, parent, job]
 *
 * where `job` is null, or an object with the job's other members, or that object's text as a
 * string. */
#pragma once

#include "common/core/job/job.h"

/* The reason of a link that was put off, and has been offered to Redis again. */
#define FOUND_LINK_OFFERED "offered"

/* How the reason of a link begins if its kind has been learned to be junk. The rest is six words,
 * which lua/lib/traps/junk.lua describes. */
#define FOUND_LINK_TRAP "trap "

/* It borrows its strings, which are absent where they are null. */
struct found_link {
    struct str url, parent, job;
    struct str reason; /* the word under which `trawl status` counts it; absent if it waits */
    int64_t depth;
};

/* Appends `job` to `list`, which is such arrays with commas between, unless the job may not be
 * stored. `reason` may be absent. */
void found_link_add(struct buf *list, const struct job *job, struct str reason);

/* Fills an empty job. */
bool found_link_read(struct job *job, const struct found_link *link);
