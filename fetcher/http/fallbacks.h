/* The origins that are asked in HTTP/1.1 for a while, because HTTP/2 failed with them. Pure. */
#pragma once

#include "common/core/base/str.h"

enum {
    FALLBACKS_KEPT_MS = 60 * 60 * 1000,
    FALLBACKS_REFUSALS = 3 /* of new connections' first requests, which make an origin fall back */
};

/* Zeroed is ready. */
struct fallbacks {
    struct fallback *slots; /* NULL until an origin has failed */
};

void fallbacks_clear(struct fallbacks *fallbacks);

bool fallbacks_has(const struct fallbacks *fallbacks, struct str origin, uint64_t now_ms);
void fallbacks_add(struct fallbacks *fallbacks, struct str origin, uint64_t now_ms);
void fallbacks_remove(struct fallbacks *fallbacks, struct str origin);

/* Counts a new connection whose first request was refused. That is how a GOAWAY that asks for
 * HTTP/1.1 shows. */
void fallbacks_note_refusal(struct fallbacks *fallbacks, struct str origin, uint64_t now_ms);
