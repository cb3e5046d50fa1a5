/* Values for an MSET that go to Redis from where they lie, without being copied. */
#pragma once

#include "common/redis/command.h"

/* Zeroed is empty. */
struct mset {
    struct mset_item {
        size_t label_end; /* in `labels` */
        struct str value;
    } * items;
    size_t count, capacity;
    struct buf labels; /* all that goes between the values */
    struct buf head;
};

void mset_clear(struct mset *mset);

/* The key is `prefix` and then `name`. `value` must stay until the call is answered or dropped. */
void mset_add(struct mset *mset, struct str prefix, struct str name, struct str value);

/* Moves the keys and values to `words`, in turn. */
void mset_move(struct mset *mset, struct command *words);

/* Returns the pieces to write, for free(): MULTI, the MSET, and `rest`. They point into `mset`. */
struct str *mset_lay_out(struct mset *mset, struct str rest, size_t *count);
