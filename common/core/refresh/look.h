/* A good page's look: a few bits that travel with its next job, by which a parser can tell without
 * the store that the page has turned into something else. Pure.
 *
 * A stored format, since jobs hold it. lua/lib/wall/evidence.lua knows how it holds its level. */
#pragma once

#include "common/core/job/record.h"

/* A page's level says what kind of page it is. It is 0 if the page has never been good. */
enum {
    LOOK_PLAIN = 1,  /* it has no values */
    LOOK_VALUES = 2, /* it has some, and the traits below are added to this */
    LOOK_FULL = 1,   /* no field is empty */
    LOOK_ITEMS = 2,
    LOOK_JSON = 4,
};

/* `content_digest` is the refresh state's, or 0 if the page's content cannot be compared. */
int64_t look_of(const struct record *record, int64_t content_digest, int64_t level);

int64_t look_level(int64_t look);
bool look_has_trait(int64_t look, int64_t trait);

/* False if the page surely had no more than `bytes`. */
bool look_may_exceed(int64_t look, int64_t bytes);

/* Whether it is a file's, such as an archive's or a style sheet's, and not a page's. */
bool look_is_file(int64_t look);

/* Each compares the look that a page had with the one that it has. */
bool look_has_other_title(int64_t was, int64_t is);
bool look_has_other_content(int64_t was, int64_t is);
bool look_has_other_size(int64_t was, int64_t is); /* by about a sixth, or more */
bool look_has_shrunk(int64_t was, int64_t is);     /* likewise */
bool look_has_become_text(int64_t was,
                          int64_t is); /* of a file whose type was no text's or JSON's */
