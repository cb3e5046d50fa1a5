#include "fetcher/http/fallbacks.h"

#include <xxhash.h>

#include "common/core/base/mem.h"

enum {
    SLOTS = 1 << 16
};

/* An origin that loses its slot to another only has to fail once more. */
struct fallback {
    uint64_t origin_hash, expires_ms;
    int refusals;
};

static uint64_t hash_of(struct str origin)
{
    return XXH3_64bits(origin.ptr, origin.len);
}

static struct fallback *find(const struct fallbacks *fallbacks, struct str origin, uint64_t now_ms)
{
    if (!fallbacks->slots) {
        return NULL;
    }
    uint64_t hash = hash_of(origin);
    struct fallback *slot = &fallbacks->slots[hash % SLOTS];
    return slot->origin_hash == hash && now_ms < slot->expires_ms ? slot : NULL;
}

static struct fallback *renew(struct fallbacks *fallbacks, struct str origin, uint64_t now_ms)
{
    uint64_t hash = hash_of(origin);
    if (!fallbacks->slots) {
        fallbacks->slots = mem_new(SLOTS * sizeof *fallbacks->slots);
    }
    struct fallback *slot = &fallbacks->slots[hash % SLOTS];
    *slot = (struct fallback){.origin_hash = hash, .expires_ms = now_ms + FALLBACKS_KEPT_MS};
    return slot;
}

void fallbacks_clear(struct fallbacks *fallbacks)
{
    free(fallbacks->slots);
    fallbacks->slots = NULL;
}

bool fallbacks_has(const struct fallbacks *fallbacks, struct str origin, uint64_t now_ms)
{
    const struct fallback *slot = find(fallbacks, origin, now_ms);
    return slot && slot->refusals >= FALLBACKS_REFUSALS;
}

void fallbacks_add(struct fallbacks *fallbacks, struct str origin, uint64_t now_ms)
{
    renew(fallbacks, origin, now_ms)->refusals = FALLBACKS_REFUSALS;
}

void fallbacks_remove(struct fallbacks *fallbacks, struct str origin)
{
    struct fallback *slot = find(fallbacks, origin, 0);
    if (slot) {
        *slot = (struct fallback){0};
    }
}

void fallbacks_note_refusal(struct fallbacks *fallbacks, struct str origin, uint64_t now_ms)
{
    struct fallback *slot = find(fallbacks, origin, now_ms);
    (slot ? slot : renew(fallbacks, origin, now_ms))->refusals++;
}
