/* Records as a table: which columns there are, and the rows that a record gives. */
#pragma once

#include "common/export/records.h"
#include "common/export/request.h"

/* The most names of fields, of items' fields and of meta's keys that become columns, each. */
#define TABLE_MAX_NAMES 1000

struct table_row {
    size_t count;
    const char **titles;
    struct str *values; /* JSON */
};

/* Reads the store once, to learn the names in it. NULL on failure. */
struct table *table_new(struct store *store, const struct export_request *request,
                        struct error *err);
void table_free(struct table *table);

/* A row of which only the titles count. */
const struct table_row *table_header(const struct table *table);

/* How the records must be read for table_rows(). */
enum records_grain table_grain(const struct table *table);

/* Gives one row, or one for each item if the table has a column of theirs. Returns false as soon
 * as the callback does. */
bool table_rows(struct table *table, const struct record *record,
                bool (*on_row)(void *ctx, const struct table_row *row), void *ctx);
