/* Where records are kept: SQLite or PostgreSQL behind one interface. A store may be used by any
 * one thread at a time. It returns errors, which never show a password, and does not log. */
#pragma once

#include "common/store/store_options.h"

/* `location` is a file, or a postgresql:// or postgres:// URL. Refuses a newer schema, and a file
 * or table that is not Trawl's. Opening to write creates the store or migrates an earlier schema,
 * which several processes may do at once. Returns NULL on failure. */
struct store *store_open(const char *location, enum store_mode mode, struct error *err);

/* Accepts NULL. */
void store_close(struct store *store);

/* The location without its password, valid until the store is closed. */
const char *store_name(const struct store *store);

/* Commits the records, under 1 GB in all, in one durable transaction. A record replaces the row of
 * its `url` and `row`, and that row's links, unless its `fetched_at` is older.
 *
 * Gives up on a lock or a silent server within seconds, and reconnects when next called. On false
 * call again later: nothing was committed or, if only the server's answer was lost, everything
 * was. Writing records twice is harmless. */
bool store_write(struct store *store, const struct record *records, size_t count,
                 struct error *err);

/* The same, and no record is committed before the links are. */
bool store_write_with_links(struct store *store, const struct record *records, size_t count,
                            const struct store_links *links, struct error *err);

bool store_filter_check(const struct store_filter *filter, struct error *err);

/* Streams the rows that existed when it was called, in order of first writing and in constant
 * memory. Reading on from the last cursor misses no row, whoever else is writing.
 *
 * The callback borrows the record and returns false to stop, which is no error. It holds no lock,
 * so it may take its time and may use the store. */
bool store_read(struct store *store, const struct store_filter *filter,
                bool (*on_record)(void *ctx, const struct record *record, int64_t cursor),
                void *ctx, struct error *err);

/* Replaces `record`, which must be initialised, with the URL's shared row if there is one. */
bool store_find(struct store *store, struct str url, struct record *record, bool *found,
                struct error *err);

enum store_match {
    STORE_BY_KEY, /* the same `url` and `row` */
    STORE_BY_ID,  /* the same `url` and `id`, or for no id the shared row; the read is lean */
};

/* Gives the callback, in order, the index and the row of each of `wanted` that has one. It borrows
 * the row, returns false to stop, and must not use the store. */
bool store_find_each(struct store *store, enum store_match match, const struct record *wanted,
                     size_t count,
                     bool (*on_found)(void *ctx, size_t index, const struct record *stored),
                     void *ctx, struct error *err);

/* Removes the rows that have the `url` and `row` of one of `records`. It may be repeated. */
bool store_remove(struct store *store, const struct record *records, size_t count,
                  struct error *err);

struct store_round {
    int64_t number; /* 1 if no later round has begun */
    int64_t began_ms;
    bool is_unfinished; /* which is not known of the first */
};

bool store_last_round(struct store *store, struct store_round *round, struct error *err);

/* Both may be repeated. The first also drops the history of all but the last `kept` rounds. */
bool store_begin_round(struct store *store, int64_t number, int64_t began_ms, int64_t kept,
                       struct error *err);
bool store_end_round(struct store *store, int64_t number, struct error *err);

/* Names each page whose kept links include `url`, once, in the order of their URLs. The callback
 * borrows `page_url`, returns false to stop, and must not use the store. */
bool store_referrers(struct store *store, struct str url,
                     bool (*on_referrer)(void *ctx, struct str page_url), void *ctx,
                     struct error *err);
