/* Which of a page's links and redirects become jobs, and with what. */
#pragma once

#include "common/queue/stage/stage_batch.h"
#include "parser/links/link_judge.h"
#include "parser/links/seen_cache.h"
#include "parser/page/page.h"
#include "parser/traps/study.h"

enum {
    FOLLOW_MOST_REASONS = 16
};

/* Zeroed is ready. */
struct follower {
    struct seen_cache seen;
    struct study study;
    struct link_judge judge; /* for the page being followed */
    struct buf *found;       /* the links that the store is to remember of that page */
    int64_t own_links;       /* that page has offered so many plain links to its own host */
    struct job link;         /* the one being offered; it borrows its strings */
    struct {
        const char *reason;
        int64_t count;
    } skipped[FOLLOW_MOST_REASONS];
};

void follower_clear(struct follower *follower);

/* Stops offering links to a site that max-host-pages has closed. */
void follower_note_full(struct follower *follower, struct str site);

/* Adds a step to the batch for each link of `page` that may be new, and notes in `stage_job` those
 * and the links that are put off. Returns whether the page has a
 * redirect or a forward to follow; `hop` is then its job, for the caller to clear. */
bool follow_page(struct follower *follower, struct stage_batch *batch, struct stage_job *stage_job,
                 struct page *page, struct job *hop);

/* Adds the counts of links that were skipped since the last call. */
void follow_tally(struct follower *follower, struct stage_batch *batch);
