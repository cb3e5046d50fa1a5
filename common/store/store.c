#include "common/store/store.h"

#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/store/backend.h"
#include "common/store/filter.h"
#include "common/store/row.h"

enum {
    CHUNK_MAX_ROWS = 512,
    CHUNK_FULL_BYTES = 2 << 20
};

struct store *store_open(const char *location, enum store_mode mode, struct error *err)
{
    struct str text = str_of(location);
    bool is_postgres = str_starts(text, "postgresql://") || str_starts(text, "postgres://");
    struct store *store = mem_new(sizeof *store);
    store->mode = mode;
    store->backend = is_postgres ? &POSTGRES_BACKEND : &SQLITE_BACKEND;
    store->name = store->backend->name(location, err);
    store->db = store->name ? store->backend->open(location, mode, err) : NULL;
    if (!store->db || !store->backend->version(store->db, &store->version, err)) {
        error_wrap(err, "open %s", store->name ? store->name : "the store");
        store_close(store);
        return NULL;
    }
    return store;
}

void store_close(struct store *store)
{
    if (!store) {
        return;
    }
    if (store->db) {
        store->backend->close(store->db);
    }
    free(store->name);
    free(store);
}

const char *store_name(const struct store *store)
{
    return store->name;
}

bool store_write(struct store *store, const struct record *records, size_t count, struct error *err)
{
    return store_write_with_links(store, records, count, &(struct store_links){0}, err);
}

bool store_write_with_links(struct store *store, const struct record *records, size_t count,
                            const struct store_links *links, struct error *err)
{
    if (store->mode != STORE_WRITE) {
        return error_set(err, "%s is open only for reading", store->name);
    }
    return count + links->list.len == 0 ||
           store->backend->write(store->db, records, count, links, err) ||
           error_wrap(err, "write to %s", store->name);
}

bool store_filter_check(const struct store_filter *filter, struct error *err)
{
    struct filter compiled = {0};
    bool valid = filter_compile(&compiled, filter, err);
    filter_clear(&compiled);
    return valid;
}

/* Rows are read a chunk at a time and handed out between queries. So a slow reader pins neither
 * SQLite's log nor PostgreSQL's dead rows, and its callback finds the connection free. */
struct chunk {
    struct record *records;
    int64_t *cursors;
    size_t count, bytes;
    bool lean, damaged;
    struct error *err;
};

static bool on_chunk_row(void *ctx, const struct str *cells)
{
    struct chunk *chunk = ctx;
    struct record *record = &chunk->records[chunk->count];
    chunk->cursors[chunk->count++] = json_text_int(cells[0]);
    chunk->damaged = !row_decode(cells + 1, record, chunk->err);
    chunk->bytes += record->values.len;
    return !chunk->damaged && chunk->bytes < CHUNK_FULL_BYTES;
}

/* `condition` must limit the rows to as many as the chunk has room for. */
static bool fill_chunk(struct store *store, struct chunk *chunk, const char *condition,
                       struct str argument)
{
    struct buf sql = {0};
    row_add_select(&sql, "seq", chunk->lean);
    buf_printf(&sql, " FROM pages WHERE %s", condition);
    chunk->count = chunk->bytes = 0;
    bool ok = backend_select(store, sql.ptr, argument, on_chunk_row, chunk, chunk->err);
    buf_clear(&sql);
    return ok && !chunk->damaged;
}

struct reading {
    struct filter filter;
    int64_t after, horizon;
    size_t limit;
    bool (*on_record)(void *ctx, const struct record *record, int64_t cursor);
    void *ctx;
};

/* Moves `after` on, to the horizon if there is no more to do. */
static bool read_chunk(struct store *store, struct reading *reading, struct chunk *chunk)
{
    const struct filter *filter = &reading->filter;
    char *condition =
        mem_printf("seq > %" PRId64 " AND seq <= %" PRId64 "%s ORDER BY pages.seq LIMIT %zu",
                   reading->after, reading->horizon, buf_text(&filter->sql), reading->limit);
    bool ok =
        fill_chunk(store, chunk, condition, filter->host.len ? buf_str(&filter->host) : STR_NONE);
    free(condition);

    bool wanted = ok;
    for (size_t i = 0; i < chunk->count; i++) {
        wanted = wanted && reading->on_record(reading->ctx, &chunk->records[i], chunk->cursors[i]);
        record_clear(&chunk->records[i]);
    }
    bool full = chunk->count == reading->limit || chunk->bytes >= CHUNK_FULL_BYTES;
    reading->after = wanted && full ? chunk->cursors[chunk->count - 1] : reading->horizon;
    /* A server sends all the rows asked for, so ask for about as many as will fit. */
    reading->limit = chunk->bytes >= CHUNK_FULL_BYTES ? chunk->count : chunk->count * 2;
    reading->limit = reading->limit < CHUNK_MAX_ROWS ? reading->limit : CHUNK_MAX_ROWS;
    return ok;
}

bool store_read(struct store *store, const struct store_filter *filter,
                bool (*on_record)(void *ctx, const struct record *record, int64_t cursor),
                void *ctx, struct error *err)
{
    struct reading reading = {
        .after = filter->after, .limit = 16, .on_record = on_record, .ctx = ctx};
    struct chunk chunk = {.records = mem_new(CHUNK_MAX_ROWS * sizeof *chunk.records),
                          .cursors = mem_new(CHUNK_MAX_ROWS * sizeof *chunk.cursors),
                          .lean = filter->lean,
                          .err = err};
    bool ok = filter_compile(&reading.filter, filter, err) &&
              store->backend->horizon(store->db, &reading.horizon, err);
    while (ok && reading.after < reading.horizon) {
        ok = read_chunk(store, &reading, &chunk);
    }
    filter_clear(&reading.filter);
    free(chunk.records);
    free(chunk.cursors);
    return ok || error_wrap(err, "read %s", store->name);
}

bool store_find(struct store *store, struct str url, struct record *record, bool *found,
                struct error *err)
{
    int64_t cursor;
    struct chunk chunk = {.records = record, .cursors = &cursor, .err = err};
    bool ok = fill_chunk(store, &chunk, "url = $1 AND row_key = 0 LIMIT 1", url);
    *found = ok && chunk.count > 0;
    return ok || error_wrap(err, "read %s", store->name);
}

struct finding {
    bool (*on_found)(void *ctx, size_t index, const struct record *stored);
    void *ctx;
    struct record stored;
    struct error ignored;
};

/* A row that is damaged counts as absent, so that a new record can take its place. */
static bool on_found_row(void *ctx, const struct str *cells)
{
    struct finding *finding = ctx;
    return !row_decode(cells + 1, &finding->stored, &finding->ignored) ||
           finding->on_found(finding->ctx, (size_t)json_text_int(cells[0]), &finding->stored);
}

static void write_wanted(enum store_match match, const struct record *wanted, size_t count,
                         struct buf *json)
{
    buf_add_char(json, '[');
    for (size_t i = 0; i < count; i++) {
        json_text_next(json);
        buf_add_char(json, '[');
        json_text_string(json, record_get(&wanted[i], RECORD_URL));
        buf_add_char(json, ',');
        if (match == STORE_BY_KEY) {
            buf_add_int(json, wanted[i].row);
        } else {
            json_text_string(json, record_get(&wanted[i], RECORD_ID));
        }
        buf_add_char(json, ']');
    }
    buf_add_char(json, ']');
}

bool store_find_each(struct store *store, enum store_match match, const struct record *wanted,
                     size_t count,
                     bool (*on_found)(void *ctx, size_t index, const struct record *stored),
                     void *ctx, struct error *err)
{
    struct finding finding = {.on_found = on_found, .ctx = ctx};
    struct buf sql = {0};
    struct buf json = {0};
    write_wanted(match, wanted, count, &json);
    row_add_select(&sql, "place", match == STORE_BY_ID);
    buf_printf(&sql, " FROM %s AS wanted CROSS JOIN pages WHERE %s AND %s ORDER BY wanted.place",
               store->backend->wanted, store->backend->has_wanted_url,
               match == STORE_BY_KEY ? "row_key = CAST(wanted_key AS bigint)"
                                     : "CASE wanted_key WHEN '' THEN row_key = 0 ELSE CAST(id_json "
                                       "AS text) = wanted_key AND method = 'GET' END");
    bool ok = backend_select(store, sql.ptr, buf_str(&json), on_found_row, &finding, err);
    record_clear(&finding.stored);
    buf_clear(&sql);
    buf_clear(&json);
    return ok || error_wrap(err, "read %s", store->name);
}

bool store_remove(struct store *store, const struct record *records, size_t count,
                  struct error *err)
{
    struct buf json = {0};
    write_wanted(STORE_BY_KEY, records, count, &json);
    char *sql =
        mem_printf("DELETE FROM pages WHERE seq IN (SELECT seq FROM %s AS wanted CROSS JOIN "
                   "pages WHERE %s AND row_key = CAST(wanted_key AS bigint))",
                   store->backend->wanted, store->backend->has_wanted_url);
    bool ok = backend_select(store, sql, buf_str(&json), backend_on_int, &(int64_t){0}, err);
    free(sql);
    buf_clear(&json);
    return ok || error_wrap(err, "write to %s", store->name);
}

struct referrers {
    bool (*on_referrer)(void *ctx, struct str page_url);
    void *ctx;
};

static bool on_referrer_row(void *ctx, const struct str *cells)
{
    const struct referrers *referrers = ctx;
    return referrers->on_referrer(referrers->ctx, cells[0]);
}

bool store_referrers(struct store *store, struct str url,
                     bool (*on_referrer)(void *ctx, struct str page_url), void *ctx,
                     struct error *err)
{
    const char *sql = "SELECT DISTINCT url FROM links WHERE link = $1 ORDER BY url";
    struct referrers referrers = {on_referrer, ctx};
    return backend_select(store, sql, url, on_referrer_row, &referrers, err) ||
           error_wrap(err, "read %s", store->name);
}
