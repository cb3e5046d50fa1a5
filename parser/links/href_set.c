#include "parser/links/href_set.h"

#include <sys/random.h>
#include <xxhash.h>

#include "common/core/base/mem.h"

struct href_slot {
    uint32_t hash; /* 0 in an empty slot */
    uint32_t number;
};

static struct href_slot *next_slot(const struct href_set *set, const struct href_slot *slot)
{
    return &set->slots[(size_t)(slot - set->slots + 1) & (set->size - 1)];
}

static struct href_slot *first_slot(const struct href_set *set, uint32_t hash)
{
    return &set->slots[hash & (set->size - 1)];
}

void href_set_reset(struct href_set *set, size_t expected)
{
    /* With a seed that it knew, a page could make all its links collide. */
    if (!set->slots && getrandom(&set->seed, sizeof set->seed, GRND_NONBLOCK) < 0) {
        set->seed = (uintptr_t)set;
    }
    set->size = 64;
    while (set->size < expected * 2) {
        set->size *= 2;
    }
    free(set->slots);
    set->slots = mem_new(set->size * sizeof *set->slots);
    set->count = 0;
}

void href_set_clear(struct href_set *set)
{
    free(set->slots);
    free(set->keys);
    *set = (struct href_set){0};
}

struct href_place href_set_find(const struct href_set *set, struct str key)
{
    uint32_t hash = (uint32_t)XXH3_64bits_withSeed(key.ptr, key.len, set->seed) | 1U << 31;
    struct href_slot *slot = first_slot(set, hash);
    while (slot->hash && (slot->hash != hash || !str_equal(set->keys[slot->number], key))) {
        slot = next_slot(set, slot);
    }
    return (struct href_place){slot, hash, slot->hash ? slot->number : set->count};
}

static void grow(struct href_set *set)
{
    struct href_slot *old = set->slots;
    size_t old_size = set->size;
    set->size *= 4;
    set->slots = mem_new(set->size * sizeof *set->slots);
    for (size_t i = 0; i < old_size; i++) {
        if (old[i].hash) {
            struct href_slot *slot = first_slot(set, old[i].hash);
            while (slot->hash) {
                slot = next_slot(set, slot);
            }
            *slot = old[i];
        }
    }
    free(old);
}

void href_set_add(struct href_set *set, struct href_place place, struct str key)
{
    *place.slot = (struct href_slot){place.hash, (uint32_t)set->count};
    set->keys = mem_grow(set->keys, &set->key_capacity, set->count, sizeof *set->keys);
    set->keys[set->count++] = key;
    if (set->count * 2 > set->size) {
        grow(set);
    }
}
