/* The hrefs met so far on one page, numbered from 0 in the order of their arrival. */
#pragma once

#include "common/core/base/str.h"

/* Zeroed, it is ready for href_set_reset(). */
struct href_set {
    struct href_slot *slots;
    size_t size; /* a power of two, and at least twice the count */
    struct str *keys;
    size_t count;
    size_t key_capacity;
    uint64_t seed;
};

/* Where an href is or would go; valid until the set changes. */
struct href_place {
    struct href_slot *slot;
    uint32_t hash;
    size_t number; /* the set's count if the href is new */
};

/* Empties the set and sizes it for about `expected` hrefs. */
void href_set_reset(struct href_set *set, size_t expected);
void href_set_clear(struct href_set *set);

struct href_place href_set_find(const struct href_set *set, struct str key);

/* Adds the new href that was just looked for. `key` is borrowed until the next reset. */
void href_set_add(struct href_set *set, struct href_place place, struct str key);
