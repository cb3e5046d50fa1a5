/* A record as a row of the table `pages`, in terms that both databases share. */
#pragma once

#include <zstd.h>

#include "common/core/base/error.h"
#include "common/core/job/record.h"

/* The store's own columns come first, then one for each key of a record. So the long values are
 * last, where SQLite need not step over them. */
enum row_column {
    ROW_KEY,           /* record.row */
    ROW_KEPT,          /* record.kept, counted from the first extra key */
    ROW_HOST,          /* of the URL */
    ROW_ID_JSON,       /* the id as it was given; the column `id` has a string without its quotes */
    ROW_REFRESH_STATE, /* these seven are the record's private cells, in their order */
    ROW_DIFFERENCES,
    ROW_LASTMODS,
    ROW_BODY_DIGEST,
    ROW_TEXT_DIGEST,
    ROW_UNINDEXED,
    ROW_LINK_NOTES,
    ROW_FIRST_RECORD_KEY,
    ROW_COLUMN_COUNT = ROW_FIRST_RECORD_KEY + RECORD_KEY_COUNT,
};

enum row_type {
    ROW_TYPE_TEXT = RECORD_TYPE_TEXT,
    ROW_TYPE_INT = RECORD_TYPE_INT,
    ROW_TYPE_BOOL = RECORD_TYPE_BOOL,
    ROW_TYPE_JSON = RECORD_TYPE_JSON,
    ROW_TYPE_ZSTD, /* text in one zstd frame */
    ROW_TYPE_COUNT,
};

/* Zeroed, it is ready for use. */
struct row {
    struct str cells[ROW_COLUMN_COUNT]; /* as a record holds them, but for ROW_TYPE_ZSTD */

    struct buf derived[ROW_COLUMN_COUNT];
    ZSTD_CCtx *compressor;
};

const char *row_column_name(size_t column);
enum row_type row_column_type(size_t column);

/* Appends `pattern` for each column, with commas between. In it `@` stands for the column's name,
 * `#` for its number from 1, and `%` for its type's entry in `types`. */
void row_list_columns(struct buf *sql, const char *pattern, const char *const *types);

/* Appends SELECT, `first`, and then the columns as row_decode() takes them; see store_filter on
 * `lean`. */
void row_add_select(struct buf *sql, const char *first, bool lean);

/* Appends what follows ON CONFLICT (...): the newer record wins. */
void row_add_update(struct buf *sql);

void row_clear(struct row *row);

/* Fills the cells, which are valid until the record or the row next changes. */
void row_encode(struct row *row, const struct record *record);

/* The reverse. Fails only if a compressed value is damaged. */
bool row_decode(const struct str *cells, struct record *record, struct error *err);
