/* The records of a job's `also`: its own record again, under each further id and meta. */
#pragma once

#include "common/core/job/job.h"
#include "common/store/store.h"

/* Copies on their way to the store. Zeroed is empty. */
struct copies {
    struct record *records;
    size_t count, capacity, bytes;
};

/* Adds the copies of `record`, which is as it will be stored. Writes to the store whenever they
 * have grown large. */
bool copies_add(struct copies *copies, const struct job *job, const struct record *record,
                struct store *store, struct error *err);

/* Writes the copies that are left. They are gone afterwards, whether that succeeds or not. */
bool copies_flush(struct copies *copies, struct store *store, struct error *err);

/* Adds the copies that the row `stored` has, and that `record`, which replaces it, has not. */
void copies_note_dropped(struct copies *copies, const struct job *job, const struct record *stored,
                         const struct record *record);

/* Removes the rows of these copies from the store. */
bool copies_remove(const struct copies *copies, struct store *store, struct error *err);

void copies_clear(struct copies *copies);

/* Appends each copy as a line of JSON, after a line break. Past 32 MB they lose their extra keys.
 */
void copies_write_lines(const struct job *job, const struct record *record, struct buf *out);
