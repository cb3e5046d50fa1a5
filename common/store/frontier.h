/* What the store keeps so that nothing is lost to a limit or with Redis: a crawl's settings, the
 * links that have no row yet, and the jobs that have overflowed.
 *
 * `crawl` is the crawl's key in the store. Callbacks borrow what they are given, and must not use
 * the store. A store of an earlier schema, opened to read, has none of this. */
#pragma once

#include "common/core/job/exchange.h"
#include "common/core/job/found_link.h"
#include "common/store/store.h"

/* Appends what store_save_crawl() was last given, if anything. */
bool store_load_crawl(struct store *store, const char *crawl, struct buf *state, struct error *err);
bool store_save_crawl(struct store *store, const char *crawl, struct str state, struct error *err);

/* Removes all that this header is about. The rows stay. */
bool store_forget_crawl(struct store *store, const char *crawl, struct error *err);

struct store_link_filter {
    const char *crawl; /* NULL for any */
    enum {
        STORE_ALL_LINKS,
        STORE_ONCE_PUT_OFF, /* with those that have been offered again */
        STORE_PUT_OFF,
    } which;
    int64_t after, most; /* links after this cursor, up to so many */
};

typedef void store_on_link(void *ctx, const struct found_link *link, int64_t cursor);

/* Gives the links that have no row, in the order in which they were found. */
bool store_read_links(struct store *store, const struct store_link_filter *filter,
                      store_on_link *on_link, void *ctx, struct error *err);

/* Gives the link to `url`, if the store remembers one. */
bool store_find_link(struct store *store, struct str url, store_on_link *on_link, void *ctx,
                     struct error *err);

/* Gives how many links are put off for each reason. */
bool store_count_put_off(struct store *store, const char *crawl,
                         void (*on_count)(void *ctx, struct str reason, int64_t count), void *ctx,
                         struct error *err);

/* Makes the exchange, and sets its results. It may be repeated. */
bool store_exchange(struct store *store, const char *crawl, struct exchange *exchange,
                    struct error *err);

struct store_chunk_filter {
    const char *crawl;
    int64_t written_before_ms, after;
};

/* Gives the next chunks after a cursor, taken or not, until the callback returns false. */
bool store_read_chunks(struct store *store, const struct store_chunk_filter *filter,
                       bool (*on_chunk)(void *ctx, struct str site, struct str lines,
                                        int64_t cursor),
                       void *ctx, struct error *err);
