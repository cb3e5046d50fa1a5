/* An empty place for a store, in either database, and a user's own SQL connection to it. */
#pragma once

#include <libpq-fe.h>
#include <sqlite3.h>

#include "common/store/store.h"
#include "tests/unit/support/scratch.h"

#define EARLY "2027-01-01T00:00:00.000Z"
#define LATE "2027-01-01T00:00:00.001Z"

struct fixture {
    char *location;
    PGconn *postgres; /* NULL when the database is SQLite */
    sqlite3 *sqlite;
    struct store *store;
    struct record record;
    struct buf text;
    struct error err;
};

/* Declares a test whose body is given `f`. */
#define STORE_TEST(name)                                                                           \
    static void name##_body(struct fixture *f);                                                    \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_body(*state);                                                                       \
    }                                                                                              \
    static void name##_body(struct fixture *f)

#define ON_SQLITE(name) cmocka_unit_test_setup_teardown(name, fixture_on_sqlite, fixture_free)
#define ON_POSTGRES(name)                                                                          \
    ((struct CMUnitTest){"PostgreSQL: " #name, name, fixture_on_postgres, fixture_free, NULL})

static inline int fixture_on_sqlite_row(void *text, int count, char **values, char **names)
{
    (void)count, (void)names;
    buf_printf(text, "%s ", values[0] ? values[0] : "");
    return 0;
}

/* Runs `statements`, and returns the first column of the result, each value with a blank after. */
static inline const char *fixture_sql(struct fixture *f, const char *statements)
{
    buf_truncate(&f->text, 0);
    if (f->postgres) {
        PGresult *result = PQexec(f->postgres, statements);
        assert_string_equal(PQresultErrorMessage(result), "");
        for (int row = 0; row < PQntuples(result); row++) {
            buf_printf(&f->text, "%s ", PQgetvalue(result, row, 0));
        }
        PQclear(result);
    } else if ((!f->sqlite && sqlite3_open(f->location, &f->sqlite)) ||
               sqlite3_exec(f->sqlite, statements, fixture_on_sqlite_row, &f->text, NULL)) {
        fail_msg("%s", sqlite3_errmsg(f->sqlite));
    }
    return buf_text(&f->text);
}

static inline int fixture_on_sqlite(void **state)
{
    struct fixture *f = *state = mem_new(sizeof *f);
    f->location = mem_strdup("pages.db");
    return scratch_enter(NULL);
}

static inline char *fixture_in_own_schema(const char *url)
{
    return mem_printf("%s%coptions=-csearch_path%%3Dtrawl_test", url, strchr(url, '?') ? '&' : '?');
}

/* Only the schema trawl_test of the database is touched. If TRAWL_TEST_POOL has a URL, the store
 * reaches the database through that one. */
static inline int fixture_on_postgres(void **state)
{
    const char *url = mem_check(getenv("TRAWL_TEST_POSTGRES"));
    const char *pool = getenv("TRAWL_TEST_POOL");
    struct fixture *f = *state = mem_new(sizeof *f);
    char *direct = fixture_in_own_schema(url);
    f->location = fixture_in_own_schema(pool ? pool : url);
    f->postgres = PQconnectdb(direct);
    free(direct);
    fixture_sql(f, "SET client_min_messages = error; SET standard_conforming_strings = on;"
                   "DROP SCHEMA IF EXISTS trawl_test CASCADE; CREATE SCHEMA trawl_test");
    return scratch_enter(NULL);
}

static inline int fixture_free(void **state)
{
    struct fixture *f = *state;
    store_close(f->store);
    PQfinish(f->postgres);
    sqlite3_close(f->sqlite);
    record_clear(&f->record);
    buf_clear(&f->text);
    free(f->location);
    free(f);
    return scratch_leave(NULL);
}

static inline bool fixture_has_postgres(void)
{
    const char *url = getenv("TRAWL_TEST_POSTGRES");
    if (!url || !*url) {
        print_message("skipped on PostgreSQL: TRAWL_TEST_POSTGRES holds no URL\n");
    }
    return url && *url;
}

/* The store, opened for writing on first use. */
static inline struct store *fixture_store(struct fixture *f)
{
    if (!f->store) {
        f->store = store_open(f->location, STORE_WRITE, &f->err);
        assert_ok(f->store, f->err);
    }
    return f->store;
}

/* Makes `record` a page fetched EARLY, with the further keys of `json`, in which ' stands for ". */
static inline void fixture_page(struct record *record, const char *url, const char *json)
{
    char *text = mem_strdup(json);
    for (char *quote = text; (quote = strchr(quote, '\''));) {
        *quote = '"';
    }
    record_reset(record);
    record_set_text(record, RECORD_URL, url);
    record_set_text(record, RECORD_FETCHED_AT, EARLY);
    record_read(record, str_of(text));
    free(text);
}

static inline void fixture_write(struct fixture *f)
{
    assert_ok(store_write(fixture_store(f), &f->record, 1, &f->err), f->err);
}

static inline void fixture_put(struct fixture *f, const char *url, const char *json)
{
    fixture_page(&f->record, url, json);
    fixture_write(f);
}
