/* The rows at the end of a seed's redirects. A seed with an `id` or `meta` has rows of its own
 * there, which a round reaches only through the seed. */
#pragma once

#include "common/core/refresh/refresh_state.h"
#include "common/store/store.h"

/* Sets the job's `target` if `row`, which the job repeats, leads to such a row. */
bool hops_inform_job(struct job *job, const struct record *row, const struct settings *settings,
                     struct store *store, struct error *err);

/* The first of the rows that each redirect no longer leads to. Zeroed is empty. */
struct hops {
    struct record *records;
    size_t count, capacity;
};

/* Notes whether `record`, which replaces `stored`, has ceased to lead where that did. */
void hops_note_left(struct hops *hops, const struct job *job, const struct record *stored,
                    const struct record *record);

/* Makes those rows, and the rows that they lead to, `gone`. It may be repeated. */
bool hops_retire(const struct hops *hops, struct store *store, struct error *err);

void hops_clear(struct hops *hops);
