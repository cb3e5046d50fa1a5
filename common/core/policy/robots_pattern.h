/* Matching the path patterns of robots.txt, with their '*' and '$', against a URL's target. */
#pragma once

#include "common/core/base/buf.h"

/* One target, to be matched against many patterns. Set `raw`, a borrowed url_target(), and zero
 * the rest, which is filled as the patterns need it. */
struct robots_target {
    struct str raw;
    struct robots_spelling {
        struct buf text;
        uint64_t *positions; /* for each ASCII character, a bitmap of where the text has it */
        size_t words;        /* in each bitmap */
    } spellings[2];
};

void robots_target_clear(struct robots_target *target);

/* Appends a rule's value in the form for matching. The longer that is, the more specific. */
void robots_pattern_compile(struct buf *out, struct str value);

bool robots_pattern_matches(struct str pattern, struct robots_target *target);
