/* What a database must provide to be a store. Private to this layer. */
#pragma once

#include "common/store/migrate.h"

/* The same in both databases. A trigger fills `history` from a row's `differences`. */
#define ROUNDS_SCHEMA                                                                              \
    "CREATE TABLE rounds (round bigint PRIMARY KEY, began_ms bigint, finished bigint);"            \
    "CREATE INDEX history_by_round ON history (round, page);"                                      \
    "CREATE INDEX lastmods_by_sitemap ON lastmods (sitemap);"

/* How long a writer waits for another's lock. */
#define LOCK_WAIT_MS 2000

/* Borrows one row of a result, absent where it is NULL. Returns false to be given no more. */
typedef bool backend_on_row(void *ctx, const struct str *cells);

struct backend_statement {
    const char *sql;        /* whose results, if any, are all text or bytes */
    struct str argument;    /* its $1, unless absent */
    backend_on_row *on_row; /* may be NULL */
    void *ctx;
};

struct backend {
    /* The location as it may be shown, for free(); NULL if it is malformed. */
    char *(*name)(const char *location, struct error *err);

    enum migrate_dialect dialect;

    /* Opening to write creates the tables, or migrates those of an earlier schema. */
    void *(*open)(const char *location, enum store_mode mode, struct error *err);
    void (*close)(void *db);
    bool (*version)(void *db, int64_t *version, struct error *err);

    /* No record is committed before the links are. */
    bool (*write)(void *db, const struct record *records, size_t count,
                  const struct store_links *links, struct error *err);

    /* Finds a `seq` that no committed row is above, and that every later row will be above. */
    bool (*horizon)(void *db, int64_t *seq, struct error *err);

    /* A table of `place`, `wanted_url` and `wanted_key`, as text, from a $1 of [[url, key]...]; and
     * the condition that joins it to `pages` by an index. */
    const char *wanted, *has_wanted_url;

    const char *elements; /* a table of `place`, from 0, and `value`, from a $1 that is an array */
    const char *url_key;  /* the column by which a URL is looked up */
    const char *json_type;
    const char *is_among;   /* like IN, for a SELECT that is run once and then followed by "))" */
    const char *join_texts; /* the aggregate that joins texts with a separator */
    const char *others_commits; /* a number that changes when another connection commits; or NULL */
    bool writes_in_turn;        /* no two transactions write at the same time */
    const char *lock_items;     /* makes the transactions that write items go one at a time */

    /* Runs a statement whose results, if any, are all text or bytes. `argument`, unless absent, is
     * its $1. */
    bool (*select)(void *db, const char *sql, struct str argument, backend_on_row *on_row,
                   void *ctx, struct error *err);

    /* Runs statements that write, in one transaction. */
    bool (*transact)(void *db, const struct backend_statement *statements, size_t count,
                     struct error *err);
};

struct store {
    const struct backend *backend;
    void *db;
    enum store_mode mode;
    int64_t version; /* of its schema; only a reader's can be an earlier one */
    char *name;
};

extern const struct backend SQLITE_BACKEND;
extern const struct backend POSTGRES_BACKEND;

/* The backend's select(), on the tables as the present schema has them. */
bool backend_select(struct store *store, const char *sql, struct str argument,
                    backend_on_row *on_row, void *ctx, struct error *err);

/* These two free the statements' SQL. The first is for the tables of schema/frontier.h and
 * schema/items.h, and finds nothing in a store that is too old to have them. */
bool backend_query(struct store *store, struct backend_statement query, struct error *err);
bool backend_transact(struct store *store, const struct backend_statement *statements, size_t count,
                      struct error *err);

/* The `crawl` of schema/frontier.h. */
int64_t backend_crawl(const char *key);

/* A backend_on_row that sets the int64_t at `ctx` from the first cell. */
bool backend_on_int(void *ctx, const struct str *cells);
