/* Finds the views that a word in the path chooses. Siblings are URLs that differ in one such word,
 * as /jobs/7/save does from /jobs/7, and /share/7 from /show/7. Zeroed is ready. */
#pragma once

#include "parser/links/links.h"
#include "parser/traps/additions.h"

enum sibling_role {
    SIBLING_NONE,
    SIBLING_OF_PAGE, /* a view of the page that has the link */
    SIBLING_IN_ROW,  /* a view of the same thing as a link nearby */
    SIBLING_THING,   /* a link nearby is a view of it */
};

struct siblings {
    struct buf name; /* of the last role's view, with a star for each segment but the word's */

    /* Private. */
    const struct url *page;
    uint64_t page_digest;
    const struct link *links;
    size_t count;
};

void siblings_clear(struct siblings *siblings);

/* `page` and its `links` are borrowed until the next page. */
void siblings_begin(struct siblings *siblings, const struct url *page, uint64_t page_digest,
                    const struct link *links, size_t count);

/* For one of those links. It notes in `additions` what the link shows. */
enum sibling_role siblings_find_role(struct siblings *siblings, struct additions *additions,
                                     const struct link *link);
