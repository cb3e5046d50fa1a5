/* The store in a SQLite file. A stored format: see migrate.h before changing a table. */
#include <errno.h>
#include <sqlite3.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/store/backend.h"
#include "common/store/backends/sqlite_links.h"
#include "common/store/location.h"
#include "common/store/row.h"
#include "common/store/schema/duplicates.h"
#include "common/store/schema/frontier.h"
#include "common/store/schema/items.h"

enum {
    APPLICATION_ID = 0x5472776C /* "Trwl" */,
    RETRY_MS = 2
};

/* JSON is declared as TEXT: any other name would let SQLite turn 1.50 into 1.5. */
static const char *const TYPES[ROW_TYPE_COUNT] = {
    [ROW_TYPE_TEXT] = "TEXT", [ROW_TYPE_INT] = "INTEGER", [ROW_TYPE_BOOL] = "BOOLEAN",
    [ROW_TYPE_JSON] = "TEXT", [ROW_TYPE_ZSTD] = "BLOB",
};

/* FULL syncs the log at every commit. Rare checkpoints write a busy index page once, not often. */
static const char WRITER_SETTINGS[] = "PRAGMA synchronous = FULL;"
                                      "PRAGMA cache_size = -32768;"
                                      "PRAGMA temp_store = MEMORY;"
                                      "PRAGMA wal_autocheckpoint = 2048;"
                                      "PRAGMA journal_size_limit = 134217728;";

#define ADD_LINKS                                                                                  \
    "INSERT INTO links SELECT DISTINCT new.url, value, new.seq FROM json_each(new.links)"          \
    " WHERE type = 'text';"
#define DROP_LINKS "DELETE FROM links WHERE page = old.seq;"

static const char LINKS_SCHEMA[] =
    "CREATE TABLE links (url TEXT, link TEXT, page INTEGER, PRIMARY KEY (page, link))"
    " WITHOUT ROWID;"
    "CREATE INDEX links_by_link ON links (link);"
    "CREATE TRIGGER page_added AFTER INSERT ON pages WHEN new.links IS NOT NULL"
    " BEGIN " ADD_LINKS " END;"
    "CREATE TRIGGER page_changed AFTER UPDATE OF links ON pages WHEN new.links IS NOT old.links"
    " BEGIN " DROP_LINKS ADD_LINKS " END;"
    "CREATE TRIGGER page_deleted AFTER DELETE ON pages BEGIN " DROP_LINKS " END;";

#define ADD_HISTORY                                                                                \
    "INSERT INTO history SELECT new.round, new.seq, new.url, new.meta, new.change,"                \
    " value ->> 0, value ->> 1, value ->> 2 FROM json_each(new.differences);"
#define ADD_LASTMODS "INSERT INTO lastmods SELECT key, value, new.seq FROM json_each(new.lastmods);"

static const char HISTORY_SCHEMA[] =
    "CREATE TABLE history (round INTEGER, page INTEGER, url TEXT, meta TEXT, change TEXT,"
    " field TEXT, was TEXT, now TEXT);"
    "CREATE TABLE lastmods (url TEXT, at_ms INTEGER, sitemap INTEGER);"
    "CREATE INDEX lastmods_by_url ON lastmods (url);"
    "CREATE TRIGGER history_begun AFTER INSERT ON pages"
    " WHEN new.differences IS NOT NULL OR new.lastmods IS NOT NULL"
    " BEGIN " ADD_HISTORY ADD_LASTMODS " END;"
    "CREATE TRIGGER history_continued AFTER UPDATE ON pages"
    " WHEN new.differences IS NOT NULL OR old.differences IS NOT NULL BEGIN"
    " DELETE FROM history WHERE round = new.round AND page = new.seq;" ADD_HISTORY " END;"
    "CREATE TRIGGER sitemap_changed AFTER UPDATE ON pages WHEN new.lastmods IS NOT old.lastmods"
    " BEGIN DELETE FROM lastmods WHERE sitemap = old.seq;" ADD_LASTMODS " END;" ROUNDS_SCHEMA;

/* An empty file has version 0, and one that is not ours has -1. */
static const char VERSION_QUERY[] =
    "SELECT CASE WHEN application_id = CAST($1 AS INTEGER) THEN user_version"
    " WHEN application_id = 0 AND NOT EXISTS (SELECT 1 FROM sqlite_schema) THEN 0 ELSE -1 END"
    " FROM pragma_application_id, pragma_user_version";

static const struct {
    int code;
    const char *cure;
} CURES[] = {
    {SQLITE_BUSY, "another program is in a transaction on it"},
    {SQLITE_CANTOPEN, "check the path, and that its folder exists and is writable"},
    {SQLITE_CORRUPT, "restore it, or salvage it with sqlite3's .recover"},
    {SQLITE_FULL, "free some space"},
    {SQLITE_IOERR, "check the disk and its free space"},
    {SQLITE_NOTADB, "name another file"},
    {SQLITE_READONLY, "make the file and its folder writable"},
};

struct sqlite {
    sqlite3 *handle;
    sqlite3_stmt *upsert, *add_links; /* NULL if the store is only read */
    struct row row;
};

static bool fail(struct sqlite *db, struct error *err)
{
    int code = sqlite3_errcode(db->handle);
    int system_code = sqlite3_system_errno(db->handle);
    bool system_knows = system_code && (code == SQLITE_CANTOPEN || code == SQLITE_IOERR);
    const char *cause = system_knows ? strerror(system_code) : sqlite3_errmsg(db->handle);
    for (size_t i = 0; i < COUNT_OF(CURES); i++) {
        if (CURES[i].code == code) {
            return error_set(err, "%s; %s", cause, CURES[i].cure);
        }
    }
    return error_set(err, "%s", cause);
}

static bool run(struct sqlite *db, const char *sql, struct error *err)
{
    return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK || fail(db, err);
}

/* Commits if `ok`, and leaves no transaction open either way. */
static bool end_transaction(struct sqlite *db, bool ok, struct error *err)
{
    ok = ok && run(db, "COMMIT", err);
    if (!sqlite3_get_autocommit(db->handle)) {
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    }
    return ok;
}

static bool give_row(sqlite3_stmt *query, backend_on_row *on_row, void *ctx)
{
    struct str cells[1 + ROW_COLUMN_COUNT] = {0};
    for (int i = 0; i < sqlite3_column_count(query); i++) {
        if (sqlite3_column_type(query, i) != SQLITE_NULL) {
            cells[i].ptr = mem_check((void *)sqlite3_column_text(query, i));
            cells[i].len = (size_t)sqlite3_column_bytes(query, i);
        }
    }
    return !on_row || on_row(ctx, cells);
}

static bool sqlite_select(void *self, const char *sql, struct str argument, backend_on_row *on_row,
                          void *ctx, struct error *err)
{
    struct sqlite *db = self;
    sqlite3_stmt *query;
    if (sqlite3_prepare_v2(db->handle, sql, -1, &query, NULL) != SQLITE_OK) {
        return fail(db, err);
    }
    if (argument.ptr) {
        sqlite3_bind_text64(query, 1, argument.ptr, argument.len, SQLITE_STATIC, SQLITE_UTF8);
    }
    int code;
    do {
        code = sqlite3_step(query);
    } while (code == SQLITE_ROW && give_row(query, on_row, ctx));
    bool ok = code == SQLITE_ROW || code == SQLITE_DONE || fail(db, err);
    sqlite3_finalize(query);
    return ok;
}

static bool read_version(struct sqlite *db, enum store_mode mode, int64_t *version,
                         struct error *err)
{
    char *ours = mem_printf("%d", APPLICATION_ID);
    bool ok = sqlite_select(db, VERSION_QUERY, str_of(ours), backend_on_int, version, err);
    free(ours);
    if (ok && *version < 0) {
        return error_set(err, "it is another program's database; name another file");
    }
    return ok && migrate_check_version(*version, mode, err);
}

/* SQLite's own handler sleeps ever longer, and so loses its turn to a busier writer. */
static int on_busy(void *ctx __attribute__((unused)), int attempts)
{
    sqlite3_sleep(RETRY_MS);
    return attempts < LOCK_WAIT_MS / RETRY_MS;
}

/* This upgrades a read lock, for which SQLite does not wait by itself. */
static bool enter_wal_mode(struct sqlite *db, bool is_empty, struct error *err)
{
    bool ok;
    int attempts = 0;
    sqlite3_busy_handler(db->handle, NULL, NULL);
    if (is_empty) {
        /* With nothing to roll back to, a journal file would only cost three syncs. */
        sqlite3_exec(db->handle, "PRAGMA journal_mode = MEMORY", NULL, NULL, NULL);
    }
    do {
        ok = run(db, "PRAGMA journal_mode = WAL", err);
    } while (!ok && sqlite3_errcode(db->handle) == SQLITE_BUSY && on_busy(NULL, attempts++));
    sqlite3_busy_handler(db->handle, on_busy, NULL);
    return ok;
}

static void add_schema(struct buf *sql)
{
    buf_add_text(sql, "CREATE TABLE pages (seq INTEGER PRIMARY KEY, ");
    row_list_columns(sql, "@ %", TYPES);
    buf_printf(sql, ", UNIQUE (url, row_key)); %s%s", LINKS_SCHEMA, HISTORY_SCHEMA);
    buf_add_text(sql, FRONTIER_SCHEMA_SQLITE ITEMS_SCHEMA_SQLITE DUPLICATES_SCHEMA_SQLITE);
    buf_printf(sql, "PRAGMA application_id = %d;", APPLICATION_ID);
}

/* Creates the tables, or migrates them. The version is read again under the lock, since another
 * updater may have got there first. The first batch's sync covers this commit too. */
static bool update_schema(struct sqlite *db, struct error *err)
{
    struct buf sql = {0};
    int64_t version = 0;
    bool ok = run(db, "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE", err) &&
              read_version(db, STORE_WRITE, &version, err);
    if (ok && version == 0) {
        add_schema(&sql);
    } else if (ok) {
        migrate_add_steps(&sql, MIGRATE_SQLITE, version);
    }
    buf_printf(&sql, "PRAGMA user_version = %d", SCHEMA_VERSION);
    ok = end_transaction(db, ok && run(db, sql.ptr, err), err);
    buf_clear(&sql);
    return ok || (version > 0 && error_wrap(err, "upgrade it from schema %d", (int)version));
}

static bool prepare_upsert(struct sqlite *db, struct error *err)
{
    struct buf sql = {0};
    buf_add_text(&sql, "INSERT INTO pages (");
    row_list_columns(&sql, "@", NULL);
    buf_add_text(&sql, ") VALUES (");
    row_list_columns(&sql, "?#", NULL);
    buf_add_text(&sql, ") ON CONFLICT (url, row_key)");
    row_add_update(&sql);
    int code = sqlite3_prepare_v2(db->handle, sql.ptr, -1, &db->upsert, NULL);
    buf_clear(&sql);
    return (code == SQLITE_OK && sqlite_links_prepare(db->handle, &db->add_links)) || fail(db, err);
}

static bool set_up(struct sqlite *db, enum store_mode mode, struct error *err)
{
    int64_t version = 0;
    sqlite3_busy_handler(db->handle, on_busy, NULL);
    if (!read_version(db, mode, &version, err)) {
        return false;
    }
    if (mode == STORE_READ) {
        return true;
    }
    if (sqlite3_db_readonly(db->handle, "main")) {
        return error_set(err, "%s; make the file and its folder writable", strerror(EACCES));
    }
    return enter_wal_mode(db, version == 0, err) &&
           (version == SCHEMA_VERSION || update_schema(db, err)) && run(db, WRITER_SETTINGS, err) &&
           prepare_upsert(db, err);
}

static void sqlite_close(void *self)
{
    struct sqlite *db = self;
    sqlite3_finalize(db->upsert);
    sqlite3_finalize(db->add_links);
    sqlite3_close(db->handle);
    row_clear(&db->row);
    free(db);
}

/* SQLite's count of its memory takes a lock for each allocation. */
__attribute__((constructor)) static void configure_library(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static void *sqlite_open(const char *location, enum store_mode mode, struct error *err)
{
    /* A reader too opens for writing if it may, or it would leave the log's two files behind. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    flags |= mode == STORE_WRITE ? SQLITE_OPEN_CREATE : 0;
    /* With a folder before them, ":memory:" and "file:x" are files like any other. */
    char *path = mem_printf("%s%s", location[0] == '/' ? "" : "./", location);
    struct sqlite *db = mem_new(sizeof *db);
    bool opened = sqlite3_open_v2(path, &db->handle, flags, NULL) == SQLITE_OK || fail(db, err);
    free(path);
    if (!opened || !set_up(db, mode, err)) {
        sqlite_close(db);
        return NULL;
    }
    return db;
}

static int bind_cell(sqlite3_stmt *upsert, size_t column, struct str cell)
{
    int number = (int)column + 1;
    if (!cell.ptr) {
        return sqlite3_bind_null(upsert, number);
    }
    switch (row_column_type(column)) {
    case ROW_TYPE_INT:
        return sqlite3_bind_int64(upsert, number, json_text_int(cell));
    case ROW_TYPE_BOOL:
        return sqlite3_bind_int(upsert, number, str_is(cell, "true"));
    case ROW_TYPE_ZSTD:
        return sqlite3_bind_blob64(upsert, number, cell.ptr, cell.len, SQLITE_STATIC);
    default:
        return sqlite3_bind_text64(upsert, number, cell.ptr, cell.len, SQLITE_STATIC, SQLITE_UTF8);
    }
}

static bool write_record(struct sqlite *db, const struct record *record, struct error *err)
{
    bool bound = true;
    row_encode(&db->row, record);
    for (size_t column = 0; bound && column < ROW_COLUMN_COUNT; column++) {
        bound = bind_cell(db->upsert, column, db->row.cells[column]) == SQLITE_OK;
    }
    bool ok = (bound && sqlite3_step(db->upsert) == SQLITE_DONE) || fail(db, err);
    sqlite3_reset(db->upsert);
    return ok;
}

static bool begin_writing(struct sqlite *db, struct error *err)
{
    /* SQLite would go on committing to a file that nobody can find. */
    int moved = 0;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved) {
        return error_set(err, "the file was moved or deleted; put it back, or restart");
    }
    return run(db, "BEGIN IMMEDIATE", err);
}

static bool sqlite_write(void *self, const struct record *records, size_t count,
                         const struct store_links *links, struct error *err)
{
    struct sqlite *db = self;
    bool ok = begin_writing(db, err);
    for (size_t i = 0; ok && i < count; i++) {
        ok = write_record(db, &records[i], err);
    }
    ok = ok && (!links->list.len || sqlite_links_write(db->add_links, links) || fail(db, err));
    return end_transaction(db, ok, err);
}

static bool sqlite_transact(void *self, const struct backend_statement *statements, size_t count,
                            struct error *err)
{
    struct sqlite *db = self;
    bool ok = begin_writing(db, err);
    for (const struct backend_statement *each = statements; ok && each < statements + count;
         each++) {
        ok = sqlite_select(db, each->sql, each->argument, each->on_row, each->ctx, err);
    }
    return end_transaction(db, ok, err);
}

static bool sqlite_version(void *self, int64_t *version, struct error *err)
{
    return read_version(self, STORE_READ, version, err);
}

static bool sqlite_horizon(void *self, int64_t *seq, struct error *err)
{
    return sqlite_select(self, "SELECT max(seq) FROM pages", STR_NONE, backend_on_int, seq, err);
}

/* What is meant for a server may hold a password, so it is neither shown nor made a file's name. */
static char *sqlite_name(const char *location, struct error *err)
{
    if (!*location || location_is_for_a_server(location)) {
        error_set(err, "name a file, such as ./pages.db, or write "
                       "postgresql://USER:PASSWORD@HOST:PORT/DATABASE");
        return NULL;
    }
    return mem_strdup(location);
}

const struct backend SQLITE_BACKEND = {
    .name = sqlite_name,
    .dialect = MIGRATE_SQLITE,
    .open = sqlite_open,
    .close = sqlite_close,
    .version = sqlite_version,
    .write = sqlite_write,
    .horizon = sqlite_horizon,
    .wanted = "(SELECT key AS place, value ->> 0 AS wanted_url, value ->> 1 AS wanted_key"
              " FROM json_each($1))",
    .has_wanted_url = "url = wanted_url",
    .elements = "(SELECT key AS place, value FROM json_each($1))",
    .url_key = "url",
    .json_type = "text",
    .is_among = "IN (SELECT * FROM (",
    .join_texts = "group_concat",
    .others_commits = "PRAGMA data_version",
    .writes_in_turn = true,
    .lock_items = "SELECT 1",
    .select = sqlite_select,
    .transact = sqlite_transact,
};
