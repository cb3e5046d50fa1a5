#include "common/store/migrate.h"

#include <inttypes.h>

#include "common/store/schema/duplicates.h"
#include "common/store/schema/frontier.h"
#include "common/store/schema/items.h"

#define COLUMNS_OF_2(text, integer, boolean, bytes)                                                \
    "ALTER TABLE pages RENAME COLUMN memo TO refresh_state;"                                       \
    "ALTER TABLE pages ADD COLUMN duplicate_of " text ";"                                          \
    "ALTER TABLE pages ADD COLUMN rendered " boolean ";"                                           \
    "ALTER TABLE pages ADD COLUMN file " text ";"                                                  \
    "ALTER TABLE pages ADD COLUMN sha256 " text ";"                                                \
    "ALTER TABLE pages ADD COLUMN body_digest " integer ";"                                        \
    "ALTER TABLE pages ADD COLUMN text_digest " integer ";"                                        \
    "ALTER TABLE pages ADD COLUMN unindexed " text ";"                                             \
    "ALTER TABLE pages ADD COLUMN link_notes " bytes ";"
#define PAGES_OF_1(table)                                                                          \
    "WITH pages AS NOT MATERIALIZED (SELECT *, memo AS refresh_state, NULL AS duplicate_of,"       \
    " NULL AS rendered, NULL AS file, NULL AS sha256, NULL AS body_digest, NULL AS text_digest,"   \
    " NULL AS unindexed, NULL AS link_notes FROM " table ") "

/* By the version that a store has, and then by dialect. */
static const struct {
    const char *to_next[MIGRATE_DIALECTS];
    const char *reading_clause[MIGRATE_DIALECTS];
} EARLIER[SCHEMA_VERSION] = {
    [1] = {{COLUMNS_OF_2("TEXT", "INTEGER", "BOOLEAN", "BLOB")
                FRONTIER_SCHEMA_SQLITE ITEMS_SCHEMA_SQLITE DUPLICATES_SCHEMA_SQLITE,
            COLUMNS_OF_2("text COLLATE \"C\"", "bigint", "boolean", "bytea")
                FRONTIER_SCHEMA_POSTGRES ITEMS_SCHEMA_POSTGRES DUPLICATES_SCHEMA_POSTGRES},
           {PAGES_OF_1("main.pages"), PAGES_OF_1("pages")}},
};

bool migrate_check_version(int64_t version, enum store_mode mode, struct error *err)
{
    if (version == 0 && mode == STORE_READ) {
        return error_set(err, "nothing has been stored there yet; name the store of a crawl");
    }
    if (version < 0 || version > SCHEMA_VERSION) {
        return error_set(err,
                         "it has schema %" PRId64 " and this program knows schema %d; "
                         "upgrade Trawl",
                         version, SCHEMA_VERSION);
    }
    return true;
}

void migrate_add_steps(struct buf *sql, enum migrate_dialect dialect, int64_t version)
{
    for (; version < SCHEMA_VERSION; version++) {
        buf_add_text(sql, EARLIER[version].to_next[dialect]);
    }
}

bool migrate_has_later_tables(int64_t version)
{
    return version > 1;
}

const char *migrate_reading_clause(enum migrate_dialect dialect, int64_t version)
{
    return version < SCHEMA_VERSION ? EARLIER[version].reading_clause[dialect] : "";
}
