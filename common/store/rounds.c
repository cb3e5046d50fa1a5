/* The table `rounds`, and the history that is kept of them. */
#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/store/backend.h"
#include "common/store/items.h"

static bool on_round(void *ctx, const struct str *cells)
{
    *(struct store_round *)ctx = (struct store_round){
        json_text_int(cells[0]), json_text_int(cells[1]), !json_text_int(cells[2])};
    return false;
}

bool store_last_round(struct store *store, struct store_round *round, struct error *err)
{
    const char *sql = "SELECT CAST(round AS text), CAST(began_ms AS text), CAST(finished AS text)"
                      " FROM rounds ORDER BY rounds.round DESC LIMIT 1";
    *round = (struct store_round){.number = 1};
    return backend_select(store, sql, STR_NONE, on_round, round, err) ||
           error_wrap(err, "read %s", store->name);
}

/* Frees `sql`. */
static bool run(struct store *store, char *sql, struct error *err)
{
    int64_t ignored;
    bool ok = backend_select(store, sql, STR_NONE, backend_on_int, &ignored, err);
    free(sql);
    return ok || error_wrap(err, "write to %s", store->name);
}

bool store_begin_round(struct store *store, int64_t number, int64_t began_ms, int64_t kept,
                       struct error *err)
{
    return run(store,
               mem_printf("INSERT INTO rounds VALUES (%" PRId64 ", %" PRId64
                          ", 0) ON CONFLICT DO NOTHING",
                          number, began_ms),
               err) &&
           run(store, mem_printf("DELETE FROM history WHERE round <= %" PRId64, number - kept),
               err) &&
           run(store,
               mem_printf("DELETE FROM trawl_item_history WHERE round <= %" PRId64, number - kept),
               err) &&
           store_age_items(store, number, err) &&
           run(store, mem_printf("DELETE FROM rounds WHERE round <= %" PRId64, number - kept), err);
}

bool store_end_round(struct store *store, int64_t number, struct error *err)
{
    return run(store, mem_printf("UPDATE rounds SET finished = 1 WHERE round = %" PRId64, number),
               err);
}
