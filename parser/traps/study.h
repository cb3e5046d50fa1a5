/* Tells Redis what a page holds, if the page or its links may be part of a trap. Other pages cost
 * only the sorting of their new links. lua/lib/traps/traps.lua decides. */
#pragma once

#include "common/queue/stage/stage_batch.h"
#include "parser/page/page.h"
#include "parser/traps/link_kind.h"
#include "parser/traps/marks.h"

/* Zeroed is ready. */
struct study {
    /* Of the last page. */
    bool is_sent; /* a step `study` is before its links */

    /* Private. */
    bool is_stale;    /* this parser has seen all that it holds */
    struct buf kinds; /* of its links, each ended by a NUL */
    struct link_kinds sorter;
    struct marks marks;
    struct buf things; /* the links that count as content, one a line */
};

void study_clear(struct study *study);

/* Sorts the first `count` of the page's links, which are those that may be new, and sets their
 * `kind_at`. `is_capped` says that a cap is about to stop one of them. */
void study_page(struct study *study, struct stage_batch *batch, struct stage_job *stage_job,
                struct page *page, size_t count, bool is_capped);

/* Returns the link's kind, or NULL if it has none. */
char *study_kind_of(const struct study *study, const struct link *link);

/* In these two, `kind` is that of a link on the last page, or NULL. The first says whether another
 * page might give the same link a better kind, and the second whether its job gets JOB_SIDE_PAGE.
 */
bool study_doubts(const struct study *study, const char *kind);
bool study_may_be_side_page(const char *kind, const struct page *page, const struct job *job);
