/* The hash slots of Redis Cluster. Pure. */
#pragma once

#include "common/core/base/str.h"

enum {
    SLOT_COUNT = 16384
};

/* The part of `key` that decides its slot: its hash tag, or all of a key that has none. */
struct str slot_hashed_part(struct str key);
unsigned slot_of_key(struct str key);
