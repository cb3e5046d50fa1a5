/* Gives the records of one commit their `duplicate_of`. Zeroed is ready. */
#pragma once

#include "common/store/store.h"

struct duplicates {
    /* Private. */
    struct duplicate *items;
    size_t count, capacity;
    int64_t version;      /* of others' writing, before the originals were looked for */
    bool has_old_rows;    /* some of the items replace a row, and so may come before an original */
    struct buf left;      /* the digests that originals no longer have */
    struct buf unsettled; /* those whose rows may name the wrong original */
};

/* Notes a judged record, which must stay where it is. `stored` is the row that it replaces, or
 * NULL. */
void duplicates_add(struct duplicates *duplicates, struct record *record,
                    const struct record *stored);

/* The first is for before the records are written, and the second for after. */
bool duplicates_name(struct duplicates *duplicates, struct store *store, struct error *err);
bool duplicates_settle(struct duplicates *duplicates, struct store *store, struct error *err);

void duplicates_clear(struct duplicates *duplicates);
