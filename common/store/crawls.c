/* The table of crawls. */
#include <inttypes.h>

#include "common/core/base/mem.h"
#include "common/store/backend.h"
#include "common/store/frontier.h"

static bool on_state(void *ctx, const struct str *cells)
{
    buf_add(ctx, cells[0]);
    return false;
}

bool store_load_crawl(struct store *store, const char *crawl, struct buf *state, struct error *err)
{
    char *sql =
        mem_printf("SELECT state FROM trawl_crawls WHERE crawl = %" PRId64, backend_crawl(crawl));
    return backend_query(store, (struct backend_statement){sql, STR_NONE, on_state, state}, err);
}

bool store_save_crawl(struct store *store, const char *crawl, struct str state, struct error *err)
{
    struct backend_statement saving = {
        .sql = mem_printf("INSERT INTO trawl_crawls VALUES (%" PRId64 ", CAST($1 AS text))"
                          " ON CONFLICT (crawl) DO UPDATE SET state = excluded.state",
                          backend_crawl(crawl)),
        .argument = state};
    return backend_transact(store, &saving, 1, err);
}

bool store_forget_crawl(struct store *store, const char *crawl, struct error *err)
{
    static const char *const TABLES[] = {"crawls", "links", "exchanges", "overflow"};
    struct backend_statement deletions[COUNT_OF(TABLES)] = {0};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        deletions[i].sql = mem_printf("DELETE FROM trawl_%s WHERE crawl = %" PRId64, TABLES[i],
                                      backend_crawl(crawl));
    }
    return backend_transact(store, deletions, COUNT_OF(deletions), err);
}
