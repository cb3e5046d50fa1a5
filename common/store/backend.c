#include "common/store/backend.h"

#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"

bool backend_select(struct store *store, const char *sql, struct str argument,
                    backend_on_row *on_row, void *ctx, struct error *err)
{
    const struct backend *backend = store->backend;
    /* A writer may migrate the store under a reader, whose next query then fails at its start. */
    while (store->version < SCHEMA_VERSION) {
        int64_t tried = store->version;
        char *adapted = mem_printf("%s%s", migrate_reading_clause(backend->dialect, tried), sql);
        bool ok = backend->select(store->db, adapted, argument, on_row, ctx, err);
        free(adapted);
        int64_t found = tried;
        if (ok || !backend->version(store->db, &found, &(struct error){0}) || found == tried) {
            return ok;
        }
        store->version = found;
    }
    return backend->select(store->db, sql, argument, on_row, ctx, err);
}

bool backend_query(struct store *store, struct backend_statement query, struct error *err)
{
    const struct backend *backend = store->backend;
    bool ok = store->version == SCHEMA_VERSION || backend->version(store->db, &store->version, err);
    if (ok && migrate_has_later_tables(store->version)) {
        ok = backend->select(store->db, query.sql, query.argument, query.on_row, query.ctx, err);
    }
    free((char *)query.sql);
    return ok || error_wrap(err, "read %s", store->name);
}

bool backend_transact(struct store *store, const struct backend_statement *statements, size_t count,
                      struct error *err)
{
    bool ok = store->backend->transact(store->db, statements, count, err);
    for (size_t i = 0; i < count; i++) {
        free((char *)statements[i].sql);
    }
    return ok || error_wrap(err, "write to %s", store->name);
}

int64_t backend_crawl(const char *key)
{
    return (int64_t)(XXH3_64bits(key, strlen(key)) >> 33);
}

bool backend_on_int(void *ctx, const struct str *cells)
{
    *(int64_t *)ctx = json_text_int(cells[0]);
    return true;
}
