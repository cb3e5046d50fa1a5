/* What one record shows of the links that lead to it, and which fragments can be checked. Pure. */
#pragma once

#include "common/core/job/record.h"

/* In the order in which findings are listed. */
enum link_health {
    LINK_BROKEN,
    LINK_UNVERIFIED, /* it may well work for a reader, but the crawler could not see that */
    LINK_REDIRECTED,
    LINK_GOOD,
    LINK_UNCHECKED, /* it was not requested */
};

/* Its strings are constants or are borrowed from the record. */
struct link_verdict {
    enum link_health health; /* LINK_REDIRECTED if the record's `location` is to be judged next */
    int64_t status;          /* 0 without an answer */
    struct str reason;       /* one word; absent if that is the status */
    struct str detail;       /* may be absent */
};

struct link_verdict link_verdict_of(const struct record *record);

const char *link_verdict_name(enum link_health health);

/* Returns the part of `fragment` that its page must have as an anchor, still escaped. It is empty
 * if a browser or a script gives the fragment a meaning of its own. */
struct str link_verdict_anchor(struct str fragment);
