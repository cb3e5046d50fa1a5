/* The findings of a link check: one for each page and each of its links that is not simply good.
 * They are gathered from a store of any size in bounded memory. link_report.h writes them. */
#pragma once

#include "common/export/link_verdict.h"
#include "common/store/store.h"

/* A finding's values, in the order of its columns. */
enum link_column {
    LINK_COLUMN_VERDICT,
    LINK_COLUMN_REASON,
    LINK_COLUMN_URL,
    LINK_COLUMN_PAGE,
    LINK_COLUMN_TEXT,
    LINK_COLUMN_ELEMENT,
    LINK_COLUMN_STATUS,
    LINK_COLUMN_REDIRECTS,
    LINK_COLUMN_DETAIL,
    LINK_COLUMN_COUNT
};

struct link_findings {
    int64_t links[LINK_UNCHECKED + 1]; /* how many distinct ones have each health but LINK_GOOD */
    struct disk_map *sorted;           /* private */
};

/* Reads the rows that were fetched at or after `since_ms`, since a store may also hold those of an
 * earlier check. Clear `findings` even after a failure. */
bool link_findings_gather(struct link_findings *findings, struct store *store, int64_t since_ms,
                          struct error *err);
void link_findings_clear(struct link_findings *findings);

/* Gives the findings by health, then by URL, then by page. `values` are JSON, by link_column. The
 * callback borrows them, and returns false to stop. */
bool link_findings_each(const struct link_findings *findings,
                        bool (*on_finding)(void *ctx, const struct str *values), void *ctx,
                        struct error *err);
