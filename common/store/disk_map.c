#include "common/store/disk_map.h"

#include <sqlite3.h>

#include "common/core/base/mem.h"

/* The transaction is never committed, so SQLite writes only what its cache cannot hold. */
static const char SET_UP[] = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16384; BEGIN;"
                             "CREATE TABLE map (key BLOB PRIMARY KEY, value BLOB) WITHOUT ROWID";

struct disk_map {
    sqlite3 *db;
    sqlite3_stmt *add, *get;
    int failure; /* the first of SQLite's error codes */
};

/* Returns `code`. */
static int note(struct disk_map *map, int code)
{
    if (!map->failure && code != SQLITE_ROW && code != SQLITE_DONE) {
        map->failure = code;
    }
    return code;
}

static sqlite3_stmt *prepare(struct disk_map *map, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    note(map, sqlite3_prepare_v2(map->db, sql, -1, &statement, NULL));
    return statement;
}

static void bind_bytes(sqlite3_stmt *statement, int number, struct str bytes)
{
    sqlite3_bind_blob64(statement, number, bytes.ptr ? bytes.ptr : "", bytes.len, SQLITE_STATIC);
}

static struct str column_bytes(sqlite3_stmt *statement, int number)
{
    const char *bytes = sqlite3_column_blob(statement, number);
    return bytes ? (struct str){bytes, (size_t)sqlite3_column_bytes(statement, number)} : STR("");
}

struct disk_map *disk_map_open(void)
{
    struct disk_map *map = mem_new(sizeof *map);
    /* An empty name asks for a temporary database. */
    note(map, sqlite3_open_v2("", &map->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    note(map, sqlite3_exec(mem_check(map->db), SET_UP, NULL, NULL, NULL));
    map->add = prepare(map, "INSERT OR IGNORE INTO map VALUES (?1, ?2)");
    map->get = prepare(map, "SELECT value FROM map WHERE key = ?1");
    return map;
}

bool disk_map_check(const struct disk_map *map, struct error *err)
{
    return !map->failure ||
           error_set(err, "use a temporary file: %s; name a folder that has room in TMPDIR",
                     sqlite3_errstr(map->failure));
}

void disk_map_close(struct disk_map *map)
{
    sqlite3_finalize(map->add);
    sqlite3_finalize(map->get);
    sqlite3_close(map->db);
    free(map);
}

bool disk_map_add(struct disk_map *map, struct str key, struct str value)
{
    if (map->failure) {
        return false;
    }
    bind_bytes(map->add, 1, key);
    bind_bytes(map->add, 2, value);
    bool is_new = note(map, sqlite3_step(map->add)) == SQLITE_DONE && sqlite3_changes(map->db) > 0;
    sqlite3_reset(map->add);
    return is_new;
}

bool disk_map_get(struct disk_map *map, struct str key, struct buf *value)
{
    if (map->failure) {
        return false;
    }
    bind_bytes(map->get, 1, key);
    bool is_there = note(map, sqlite3_step(map->get)) == SQLITE_ROW;
    if (is_there && value) {
        buf_truncate(value, 0);
        buf_add(value, column_bytes(map->get, 0));
    }
    sqlite3_reset(map->get);
    return is_there;
}

void disk_map_each(struct disk_map *map, struct str prefix,
                   bool (*on_entry)(void *ctx, struct str key, struct str value), void *ctx)
{
    sqlite3_stmt *query = prepare(map, "SELECT key, value FROM map WHERE key >= ?1 ORDER BY key");
    if (query) {
        bind_bytes(query, 1, prefix);
    }
    while (!map->failure && note(map, sqlite3_step(query)) == SQLITE_ROW) {
        struct str key = column_bytes(query, 0);
        if (!str_equal(str_head(key, prefix.len), prefix) ||
            !on_entry(ctx, key, column_bytes(query, 1))) {
            break;
        }
    }
    sqlite3_finalize(query);
}
