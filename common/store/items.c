/* Reading the table `items`, and its upkeep between rounds. */
#include "common/store/items.h"

#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/store/backend.h"

enum {
    AGED_AT_ONCE = 20000
};

struct giving {
    void (*on_unlisted)(void *ctx, int64_t item, struct str url, int64_t unlisted_in);
    void (*on_item)(void *ctx, const struct item_row *item);
    void (*on_count)(void *ctx, struct str change, int64_t count);
    void *ctx;
    int64_t cursor;
};

static bool on_unlisted_row(void *ctx, const struct str *cells)
{
    struct giving *giving = ctx;
    giving->cursor = json_text_int(cells[0]);
    giving->on_unlisted(giving->ctx, json_text_int(cells[1]), cells[2], json_text_int(cells[3]));
    return true;
}

bool store_read_unlisted(struct store *store, int64_t *cursor, int64_t most,
                         void (*on_item)(void *ctx, int64_t item, struct str url,
                                         int64_t unlisted_in),
                         void *ctx, struct error *err)
{
    struct giving giving = {.on_unlisted = on_item, .ctx = ctx, .cursor = *cursor};
    char *sql =
        mem_printf("SELECT CAST(seq AS text), CAST(id AS text), url, CAST(unlisted_in AS text)"
                   " FROM items WHERE unlisted_in IS NOT NULL AND seq > %" PRId64
                   " ORDER BY items.seq LIMIT %" PRId64,
                   *cursor, most);
    bool ok = backend_query(
        store, (struct backend_statement){sql, STR_NONE, on_unlisted_row, &giving}, err);
    *cursor = giving.cursor;
    return ok;
}

static bool on_item_row(void *ctx, const struct str *cells)
{
    const struct giving *giving = ctx;
    giving->on_item(giving->ctx, &(struct item_row){.fields = cells[0],
                                                    .previous = cells[1],
                                                    .change = cells[2],
                                                    .first_seen_at = cells[3],
                                                    .changed_at = cells[4]});
    return true;
}

bool store_read_items(struct store *store, int64_t page, int64_t changed_in,
                      void (*on_item)(void *ctx, const struct item_row *item), void *ctx,
                      struct error *err)
{
    struct giving giving = {.on_item = on_item, .ctx = ctx};
    char *sql =
        mem_printf("SELECT CAST(fields AS text), CAST(previous AS text), change, first_seen_at,"
                   " changed_at FROM items WHERE page = %" PRId64 " AND round >= %" PRId64
                   " AND change <> '%s' ORDER BY seq",
                   page, changed_in, changed_in ? "unchanged" : "gone");
    return backend_query(store, (struct backend_statement){sql, STR_NONE, on_item_row, &giving},
                         err);
}

static bool on_count_row(void *ctx, const struct str *cells)
{
    const struct giving *giving = ctx;
    giving->on_count(giving->ctx, cells[0], json_text_int(cells[1]));
    return true;
}

bool store_count_items(struct store *store, int64_t round,
                       void (*on_count)(void *ctx, struct str change, int64_t count), void *ctx,
                       struct error *err)
{
    struct giving giving = {.on_count = on_count, .ctx = ctx};
    char *sql =
        mem_printf("SELECT CASE WHEN unlisted_in IS NULL THEN change ELSE 'unlisted' END,"
                   " CAST(count(*) AS text) FROM items WHERE change <> 'gone' OR round >= %" PRId64
                   " GROUP BY 1",
                   round);
    return backend_query(store, (struct backend_statement){sql, STR_NONE, on_count_row, &giving},
                         err);
}

/* It goes in steps, so that no updater waits long for the lock. */
bool store_age_items(struct store *store, int64_t round, struct error *err)
{
    int64_t last = 0;
    char *sql = mem_strdup("SELECT CAST(max(seq) AS text) FROM items");
    bool ok =
        backend_query(store, (struct backend_statement){sql, STR_NONE, backend_on_int, &last}, err);
    for (int64_t after = 0; ok && after < last; after += AGED_AT_ONCE) {
        struct backend_statement steps[] = {
            {.sql = mem_strdup(store->backend->lock_items)},
            {.sql = mem_printf(
                 "UPDATE items SET change = 'unchanged', previous = NULL WHERE seq > %" PRId64
                 " AND seq <= %" PRId64 " AND round < %" PRId64 " AND change IN ('new', 'changed')",
                 after, after + AGED_AT_ONCE, round)}};
        ok = backend_transact(store, steps, COUNT_OF(steps), err);
    }
    return ok;
}
