/* Jumps over the tags that nobody asked for, without reading them.
 *
 * The sieve looks ahead for a '<' that could open a wanted start tag or a comment, and then looks
 * back for proof that this '<' is not inside another tag. Where it finds none, it has the caller
 * read every tag up to there. So it changes how fast a page is read, and never what is found. */
#pragma once

#include "common/core/base/str.h"

enum {
    TAG_SKIPPER_MAX_NAMES = 31,
    TAG_SKIPPER_PREFIX_BYTES = 3,
};

/* Zeroed, it wants nothing. */
struct tag_skipper {
    /* By position in the name and by letter: a bit for each name that may have it there. */
    uint32_t names[TAG_SKIPPER_PREFIX_BYTES][32];
};

/* Asks for the start tags called `name`, under a `number` below TAG_SKIPPER_MAX_NAMES. */
void tag_skipper_add(struct tag_skipper *skipper, struct str name, unsigned number);

/* A bit for the number of each name that the TAG_SKIPPER_PREFIX_BYTES at `name` could begin. */
static inline uint32_t tag_skipper_match(const struct tag_skipper *skipper, const char *name)
{
    return skipper->names[0][name[0] & 31] & skipper->names[1][name[1] & 31] &
           skipper->names[2][name[2] & 31];
}

/* The index of the first '<' that may open a wanted tag or a comment; html.len if there is none. */
size_t tag_skipper_find(const struct tag_skipper *skipper, struct str html);

/* The same without vector instructions. */
size_t tag_skipper_find_portable(const struct tag_skipper *skipper, struct str html);

/* Whether `skipped`, which starts outside any tag and holds no comment, surely ends outside too. */
bool tag_skipper_ends_in_text(struct str skipped);
