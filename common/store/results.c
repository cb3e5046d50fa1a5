#include "common/store/results.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/store/backend.h"
#include "common/store/row.h"

enum {
    WINDOW_ROWS = 5000,
    WINDOW_ROWS_WITH_TEXT = 500,
    LONGEST_LISTED_JSON = 65536
};

#define IS_CHANGED "(change IN ('new', 'changed') OR differences IS NOT NULL)"

static const struct {
    const char *kind, *condition;
} KINDS[] = {
    {"all", "true"},
    {"changed", IS_CHANGED},
    {"failed", "(error IS NOT NULL OR status >= 400)"},
    {"lacking", "CAST(fields AS text) LIKE '%\":null%'"},
    {"files", "file IS NOT NULL"},
    {"rendered", "rendered IS NOT NULL"},
    {"duplicates", "duplicate_of IS NOT NULL"},
};

static const enum record_key LISTED_KEYS[] = {
    RECORD_URL,          RECORD_STATUS, RECORD_TITLE,       RECORD_ERROR,
    RECORD_ERROR_DETAIL, RECORD_CHANGE, RECORD_ROUND,       RECORD_FILE,
    RECORD_FETCHED_AT,   RECORD_FIELDS, RECORD_DIFFERENCES,
};

static const char *const SEARCHED_COLUMNS[] = {"url", "title", "error_detail", "fields", "items"};
static const char *const TEXT_COLUMNS[] = {"text", "markdown"};

struct listing {
    results_on_row *on_row;
    void *ctx;
    struct record record;
    int64_t count, last;
};

const char *results_find_condition(struct str kind, struct error *err)
{
    struct buf known = {0};
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        if (str_is(kind, KINDS[i].kind)) {
            return KINDS[i].condition;
        }
    }
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        buf_printf(&known, "%s%s", i ? ", " : "", KINDS[i].kind);
    }
    error_set(err, "the kinds of row are %s", known.ptr);
    buf_clear(&known);
    return NULL;
}

static void add_select(struct buf *sql)
{
    buf_add_text(sql, "SELECT CAST(seq AS text)");
    for (size_t i = 0; i < COUNT_OF(LISTED_KEYS); i++) {
        enum record_key key = LISTED_KEYS[i];
        const char *name =
            key == RECORD_DIFFERENCES ? row_column_name(ROW_DIFFERENCES) : record_key_name(key);
        if (key == RECORD_FIELDS || key == RECORD_DIFFERENCES) {
            buf_printf(sql, ", CASE WHEN length(CAST(%s AS text)) <= %d THEN CAST(%s AS text) END",
                       name, LONGEST_LISTED_JSON, name);
        } else {
            buf_printf(sql, ", CAST(%s AS text)", name);
        }
    }
    buf_add_text(sql, " FROM pages WHERE ");
}

static bool on_listed_row(void *ctx, const struct str *cells)
{
    struct listing *listing = ctx;
    record_reset(&listing->record);
    for (size_t i = 0; i < COUNT_OF(LISTED_KEYS); i++) {
        record_set(&listing->record, LISTED_KEYS[i], cells[1 + i]);
    }
    listing->count++;
    listing->last = json_text_int(cells[0]);
    listing->on_row(listing->ctx, listing->last, &listing->record);
    return true;
}

/* Clears `sql`. */
static bool run(struct store *store, struct buf *sql, struct str argument, backend_on_row *on_row,
                void *ctx, struct error *err)
{
    bool ok = backend_select(store, sql->ptr, argument, on_row, ctx, err);
    buf_clear(sql);
    return ok || error_wrap(err, "read %s", store->name);
}

static void write_pattern(struct buf *pattern, struct str search)
{
    buf_add_char(pattern, '%');
    for (size_t i = 0; i < search.len; i++) {
        buf_add_text(pattern, strchr("%_!", search.ptr[i]) ? "!" : "");
        buf_add_char(pattern, search.ptr[i]);
    }
    buf_add_char(pattern, '%');
}

/* SQLite's LIKE ignores the case of ASCII letters. Under the collation "C", so does PostgreSQL's
 * ILIKE, whatever the server's locale. */
static void add_matches(struct buf *sql, const struct store *store, const char *const *columns,
                        size_t count)
{
    const char *like = store->backend->dialect == MIGRATE_POSTGRES ? "COLLATE \"C\" ILIKE" : "LIKE";
    for (size_t i = 0; i < count; i++) {
        buf_printf(sql, " OR CAST(pages.%s AS text) %s $1 ESCAPE '!'", columns[i], like);
    }
}

static void add_conditions(struct buf *sql, const struct store *store,
                           const struct results_query *query)
{
    if (query->condition) {
        buf_printf(sql, " AND %s", query->condition);
    }
    if (str_is(str_of(query->condition), IS_CHANGED)) {
        buf_printf(sql, " AND round >= %" PRId64, query->round);
    }
    if (query->search.len) {
        buf_add_text(sql, " AND (false");
        add_matches(sql, store, SEARCHED_COLUMNS, COUNT_OF(SEARCHED_COLUMNS));
        add_matches(sql, store, TEXT_COLUMNS, query->searches_text ? COUNT_OF(TEXT_COLUMNS) : 0);
        buf_add_char(sql, ')');
    }
}

/* Sets `*number` to that of the next row down, or 0. Starting there steps over the long gaps that
 * PostgreSQL's numbers have after a round. */
static bool find_top(struct store *store, int64_t before, int64_t *number, struct error *err)
{
    struct buf sql = {0};
    *number = 0;
    buf_printf(&sql, "SELECT CAST(max(seq) AS text) FROM pages WHERE seq < %" PRId64, before);
    return run(store, &sql, STR_NONE, backend_on_int, number, err);
}

bool results_read_window(struct store *store, struct results_query *query, results_on_row *on_row,
                         void *ctx, struct error *err)
{
    int64_t top;
    if (!find_top(store, query->before, &top, err)) {
        return false;
    }
    int64_t bottom = MAX(top - (query->searches_text ? WINDOW_ROWS_WITH_TEXT : WINDOW_ROWS), 0) + 1;
    struct listing listing = {.on_row = on_row, .ctx = ctx};
    struct buf sql = {0};
    struct buf pattern = {0};
    add_select(&sql);
    buf_printf(&sql, "seq BETWEEN %" PRId64 " AND %" PRId64, bottom, top);
    add_conditions(&sql, store, query);
    buf_printf(&sql, " ORDER BY pages.seq DESC LIMIT %" PRId64, query->wanted);
    write_pattern(&pattern, query->search);
    bool ok = run(store, &sql, query->search.len ? buf_str(&pattern) : STR_NONE, on_listed_row,
                  &listing, err);
    query->wanted -= listing.count;
    query->before = query->wanted ? bottom : listing.last;
    query->before = query->before > 1 ? query->before : 0;
    record_clear(&listing.record);
    buf_clear(&pattern);
    return ok;
}

bool results_read_url(struct store *store, struct str url, results_on_row *on_row, void *ctx,
                      struct error *err)
{
    struct listing listing = {.on_row = on_row, .ctx = ctx};
    struct buf sql = {0};
    add_select(&sql);
    buf_add_text(&sql, "url = $1 AND row_key = 0");
    bool ok = run(store, &sql, url, on_listed_row, &listing, err);
    record_clear(&listing.record);
    return ok;
}

struct decoding {
    struct record *record;
    bool is_found, is_damaged;
    struct error *err;
};

static bool on_whole_row(void *ctx, const struct str *cells)
{
    struct decoding *decoding = ctx;
    decoding->is_found = true;
    decoding->is_damaged = !row_decode(cells + 1, decoding->record, decoding->err);
    return false;
}

bool results_read_row(struct store *store, int64_t number, struct record *record, bool *found,
                      struct error *err)
{
    struct decoding decoding = {.record = record, .err = err};
    struct buf sql = {0};
    row_add_select(&sql, "seq", false);
    buf_printf(&sql, " FROM pages WHERE seq = %" PRId64, number);
    bool ok = run(store, &sql, STR_NONE, on_whole_row, &decoding, err) && !decoding.is_damaged;
    *found = ok && decoding.is_found;
    return ok;
}

/* The column `host` has no index, so this asks the index of URLs for each way that one can begin.
 * A range ends at the character that follows "/" or ":". */
bool results_has_host(struct store *store, struct str host, bool *found, struct error *err)
{
    static const char *const RANGES[][3] = {
        {"https", "/", "0"}, {"https", ":", ";"}, {"http", "/", "0"}, {"http", ":", ";"}};
    struct buf sql = {0};
    int64_t any = 0;
    buf_add_text(&sql, "SELECT CAST(1 AS text) WHERE false");
    for (size_t i = 0; i < COUNT_OF(RANGES); i++) {
        buf_printf(&sql,
                   " OR EXISTS (SELECT 1 FROM pages WHERE url >= '%s://' || $1 || '%s'"
                   " AND url < '%s://' || $1 || '%s')",
                   RANGES[i][0], RANGES[i][1], RANGES[i][0], RANGES[i][2]);
    }
    bool ok = run(store, &sql, host, backend_on_int, &any, err);
    *found = any != 0;
    return ok;
}
