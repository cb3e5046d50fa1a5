/* A stored format: the columns, and how their values are packed. See migrate.h. */
#include "common/store/row.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"

enum {
    ZSTD_LEVEL = 1,
    UNPACKED_MAX_BYTES = 1 << 30
};

static const struct {
    const char *name;
    enum row_type type;
} OWN_COLUMNS[ROW_FIRST_RECORD_KEY] = {
    [ROW_KEY] = {"row_key", ROW_TYPE_INT},
    [ROW_KEPT] = {"kept", ROW_TYPE_INT},
    [ROW_HOST] = {"host", ROW_TYPE_TEXT},
    [ROW_ID_JSON] = {"id_json", ROW_TYPE_JSON},
    [ROW_REFRESH_STATE] = {"refresh_state", ROW_TYPE_JSON},
    [ROW_DIFFERENCES] = {"differences", ROW_TYPE_JSON},
    [ROW_LASTMODS] = {"lastmods", ROW_TYPE_JSON},
    [ROW_BODY_DIGEST] = {"body_digest", ROW_TYPE_INT},
    [ROW_TEXT_DIGEST] = {"text_digest", ROW_TYPE_INT},
    [ROW_UNINDEXED] = {"unindexed", ROW_TYPE_TEXT},
    [ROW_LINK_NOTES] = {"link_notes", ROW_TYPE_ZSTD},
};

static enum record_key key_of(size_t column)
{
    return (enum record_key)(column < ROW_FIRST_RECORD_KEY
                                 ? RECORD_REFRESH_STATE + column - ROW_REFRESH_STATE
                                 : column - ROW_FIRST_RECORD_KEY);
}

const char *row_column_name(size_t column)
{
    return column < ROW_FIRST_RECORD_KEY ? OWN_COLUMNS[column].name
                                         : record_key_name(key_of(column));
}

enum row_type row_column_type(size_t column)
{
    if (column < ROW_FIRST_RECORD_KEY) {
        return OWN_COLUMNS[column].type;
    }
    enum record_key key = key_of(column);
    if (key == RECORD_BODY || key == RECORD_BODY_BASE64) {
        return ROW_TYPE_ZSTD;
    }
    return key == RECORD_ID ? ROW_TYPE_TEXT : (enum row_type)record_key_type(key);
}

void row_list_columns(struct buf *sql, const char *pattern, const char *const *types)
{
    for (size_t column = 0; column < ROW_COLUMN_COUNT; column++) {
        buf_add_text(sql, column ? ", " : "");
        for (const char *c = pattern; *c; c++) {
            if (*c == '@') {
                buf_add_text(sql, row_column_name(column));
            } else if (*c == '#') {
                buf_add_int(sql, (int64_t)column + 1);
            } else if (*c == '%') {
                buf_add_text(sql, types[row_column_type(column)]);
            } else {
                buf_add_char(sql, *c);
            }
        }
    }
}

void row_add_select(struct buf *sql, const char *first, bool lean)
{
    buf_printf(sql, "SELECT CAST(%s AS text)", first);
    for (size_t column = 0; column < ROW_COLUMN_COUNT; column++) {
        if (lean && column == ROW_LASTMODS) {
            buf_add_text(
                sql,
                ", (SELECT CAST(max(at_ms) AS text) FROM lastmods WHERE lastmods.url = pages.url)");
        } else if (lean && column >= ROW_FIRST_RECORD_KEY + RECORD_FIRST_EXTRA) {
            buf_add_text(sql, ", NULL");
        } else {
            buf_printf(sql,
                       row_column_type(column) == ROW_TYPE_ZSTD ? ", %s" : ", CAST(%s AS text)",
                       row_column_name(column));
        }
    }
}

void row_add_update(struct buf *sql)
{
    buf_add_text(sql, " DO UPDATE SET ");
    row_list_columns(sql, "@ = excluded.@", NULL);
    buf_add_text(sql, " WHERE (excluded.fetched_at < pages.fetched_at) IS NOT TRUE");
}

void row_clear(struct row *row)
{
    for (size_t column = 0; column < ROW_COLUMN_COUNT; column++) {
        buf_clear(&row->derived[column]);
    }
    ZSTD_freeCCtx(row->compressor);
    *row = (struct row){0};
}

/* A record's URL is canonical, so its host needs only to be cut out. */
static struct str host_of(struct str url)
{
    str_cut(&url, '/');
    str_cut(&url, '/');
    struct str host = str_cut(&url, '/');
    size_t at = str_find(host, '@');
    host = str_skip(host, at < host.len ? at + 1 : 0);
    return str_head(host, str_starts(host, "[") ? str_find(host, ']') + 1 : str_find(host, ':'));
}

static void encode_int(struct row *row, size_t column, int64_t value)
{
    buf_truncate(&row->derived[column], 0);
    buf_add_int(&row->derived[column], value);
    row->cells[column] = buf_str(&row->derived[column]);
}

/* A string with a NUL stays quoted, because PostgreSQL's text cannot hold one. */
static void encode_id(struct row *row, size_t column)
{
    struct buf *text = &row->derived[column];
    buf_truncate(text, 0);
    row->cells[ROW_ID_JSON] = row->cells[column];
    if (json_text_unquote(text, row->cells[column]) && strlen(buf_text(text)) == text->len) {
        row->cells[column] = buf_str(text);
    }
}

static void compress_cell(struct row *row, size_t column)
{
    struct str text = row->cells[column];
    size_t room = ZSTD_compressBound(text.len);
    char *frame = buf_reserve(&row->derived[column], room);
    if (!row->compressor) {
        row->compressor = mem_check(ZSTD_createCCtx());
    }
    size_t len = ZSTD_compressCCtx(row->compressor, frame, room, text.ptr, text.len, ZSTD_LEVEL);
    /* Given that much room, only an allocation can fail. */
    row->cells[column] = (struct str){mem_check(ZSTD_isError(len) ? NULL : frame), len};
}

void row_encode(struct row *row, const struct record *record)
{
    for (size_t column = ROW_REFRESH_STATE; column < ROW_COLUMN_COUNT; column++) {
        row->cells[column] = record_get(record, key_of(column));
        if (row->cells[column].ptr && row_column_type(column) == ROW_TYPE_ZSTD) {
            compress_cell(row, column);
        }
    }
    encode_int(row, ROW_KEY, record->row);
    encode_int(row, ROW_KEPT, record->kept >> RECORD_FIRST_EXTRA);
    encode_id(row, ROW_FIRST_RECORD_KEY + RECORD_ID);
    row->cells[ROW_HOST] = host_of(record_get(record, RECORD_URL));
}

static bool decompress_cell(struct str frame, struct record *record, enum record_key key)
{
    unsigned long long len = ZSTD_getFrameContentSize(frame.ptr, frame.len);
    if (len > UNPACKED_MAX_BYTES) {
        return false;
    }
    char *text = mem_resize(NULL, (size_t)len + 1, 1);
    bool whole = ZSTD_decompress(text, (size_t)len, frame.ptr, frame.len) == len;
    record_set(record, key, whole ? (struct str){text, (size_t)len} : STR_NONE);
    free(text);
    return whole;
}

bool row_decode(const struct str *cells, struct record *record, struct error *err)
{
    record_reset(record);
    record->row = json_text_int(cells[ROW_KEY]);
    record->kept = record_kept_bits(json_text_int(cells[ROW_KEPT]));
    for (size_t column = ROW_REFRESH_STATE; column < ROW_COLUMN_COUNT; column++) {
        enum record_key key = key_of(column);
        enum row_type type = row_column_type(column);
        struct str cell = cells[key == RECORD_ID ? ROW_ID_JSON : column];
        if (!cell.ptr) {
            continue;
        }
        if (type == ROW_TYPE_BOOL) {
            record_set_bool(record, key, str_is(cell, "true") || str_is(cell, "1"));
        } else if (type != ROW_TYPE_ZSTD) {
            record_set(record, key, cell);
        } else if (!decompress_cell(cell, record, key)) {
            return error_set(err, "the %s of %.*s is damaged; fetch it again", record_key_name(key),
                             STR_ARG(record_get(record, RECORD_URL)));
        }
    }
    return true;
}
