/* Reads rows for a person to look through, the newest first.
 *
 * No index serves a search, because each would slow every write of the crawl. A call reads one
 * window of rows by their primary key instead, so its cost does not grow with the store, and it
 * takes no lock that a writer needs. Callbacks borrow what they are given, and must not use the
 * store. */
#pragma once

#include "common/store/store.h"

struct results_query {
    struct str search;     /* text that a row must contain, in any ASCII case; may be empty */
    bool searches_text;    /* the page's text too, and not only its URL, title, error and fields */
    const char *condition; /* from results_find_condition(), or NULL for any row */
    int64_t round;         /* the store's last */

    /* results_read_window() counts both of these down. */
    int64_t before; /* only rows with a lower number; 0 once no row is left */
    int64_t wanted;
};

/* `number` names the row. The record has no extra keys but RECORD_FIELDS, and has its
 * RECORD_DIFFERENCES. Either is null if it is very long. */
typedef void results_on_row(void *ctx, int64_t number, const struct record *record);

/* What selects the rows of a kind such as "changed"; NULL, with the known kinds in `err`, for
 * another word. */
const char *results_find_condition(struct str kind, struct error *err);

/* Gives the matches among the next few thousand rows. */
bool results_read_window(struct store *store, struct results_query *query, results_on_row *on_row,
                         void *ctx, struct error *err);

/* Gives the shared row of `url`, if it has one. */
bool results_read_url(struct store *store, struct str url, results_on_row *on_row, void *ctx,
                      struct error *err);

/* Replaces `record`, which must be initialised, with the whole row `number` if there is one. */
bool results_read_row(struct store *store, int64_t number, struct record *record, bool *found,
                      struct error *err);

/* Whether any row's URL has this host. */
bool results_has_host(struct store *store, struct str host, bool *found, struct error *err);
