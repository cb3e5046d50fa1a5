/* The versions of the store's schema, and the way from each to the next. No other code knows an
 * earlier schema. Private to this layer. */
#pragma once

#include "common/store/store_options.h"

/* A stored format. A change to a table, and so to a record's keys, needs a step in migrate.c. */
#define SCHEMA_VERSION 2

enum migrate_dialect {
    MIGRATE_SQLITE,
    MIGRATE_POSTGRES,
    MIGRATE_DIALECTS
};

/* Whether this program can use a store of `version`, where 0 means that there is none yet. */
bool migrate_check_version(int64_t version, enum store_mode mode, struct error *err);

/* Appends the statements that bring a store from `version`, which is not 0, to SCHEMA_VERSION. The
 * caller runs them in one transaction, and records the new version in it. */
void migrate_add_steps(struct buf *sql, enum migrate_dialect dialect, int64_t version);

/* Whether a store of `version` has the tables of schema/frontier.h and schema/items.h. */
bool migrate_has_later_tables(int64_t version);

/* Returns a WITH clause under which a SELECT sees a store of `version` in the present schema. A
 * reader therefore changes nothing, and can use a store that it may not write to. */
const char *migrate_reading_clause(enum migrate_dialect dialect, int64_t version);
