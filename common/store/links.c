/* Reading the links that have no row. Each backend writes them, with the pages that found them. */
#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/store/backend.h"
#include "common/store/frontier.h"

#define SELECT_LINKS "SELECT CAST(seq AS text), url, reason, CAST(depth AS text), parent, job"

struct giving {
    store_on_link *on_link;
    void (*on_count)(void *ctx, struct str reason, int64_t count);
    void *ctx;
};

static bool on_link_row(void *ctx, const struct str *cells)
{
    const struct giving *giving = ctx;
    struct found_link link = {.url = cells[1],
                              .reason = cells[2],
                              .depth = json_text_int(cells[3]),
                              .parent = cells[4],
                              .job = cells[5]};
    giving->on_link(giving->ctx, &link, json_text_int(cells[0]));
    return true;
}

/* A link can outlast its row's arrival, if two updaters write them at the same time. */
static void add_conditions(struct buf *sql, const struct store *store,
                           const struct store_link_filter *filter)
{
    buf_printf(sql, " FROM trawl_links WHERE seq > %" PRId64, filter->after);
    if (!store->backend->writes_in_turn) {
        buf_printf(sql,
                   " AND NOT EXISTS (SELECT 1 FROM pages"
                   " WHERE pages.%s = trawl_links.%s AND pages.row_key = trawl_links.row_key)",
                   store->backend->url_key, store->backend->url_key);
    }
    if (filter->crawl) {
        buf_printf(sql, " AND crawl = %" PRId64, backend_crawl(filter->crawl));
    }
    buf_add_text(sql, filter->which == STORE_PUT_OFF ? " AND reason <> '" FOUND_LINK_OFFERED "'"
                      : filter->which == STORE_ONCE_PUT_OFF ? " AND reason IS NOT NULL"
                                                            : "");
}

bool store_read_links(struct store *store, const struct store_link_filter *filter,
                      store_on_link *on_link, void *ctx, struct error *err)
{
    struct giving giving = {.on_link = on_link, .ctx = ctx};
    struct buf sql = {0};
    buf_add_text(&sql, SELECT_LINKS);
    add_conditions(&sql, store, filter);
    buf_printf(&sql, " ORDER BY trawl_links.seq LIMIT %" PRId64, filter->most);
    return backend_query(
        store, (struct backend_statement){buf_take(&sql), STR_NONE, on_link_row, &giving}, err);
}

bool store_find_link(struct store *store, struct str url, store_on_link *on_link, void *ctx,
                     struct error *err)
{
    struct giving giving = {.on_link = on_link, .ctx = ctx};
    char *sql = mem_printf(SELECT_LINKS " FROM (SELECT CAST($1 AS text) AS wanted_url) AS wanted"
                                        " CROSS JOIN trawl_links WHERE %s ORDER BY row_key LIMIT 1",
                           store->backend->has_wanted_url);
    return backend_query(store, (struct backend_statement){sql, url, on_link_row, &giving}, err);
}

static bool on_count_row(void *ctx, const struct str *cells)
{
    const struct giving *giving = ctx;
    giving->on_count(giving->ctx, cells[0], json_text_int(cells[1]));
    return true;
}

bool store_count_put_off(struct store *store, const char *crawl,
                         void (*on_count)(void *ctx, struct str reason, int64_t count), void *ctx,
                         struct error *err)
{
    struct giving giving = {.on_count = on_count, .ctx = ctx};
    struct buf sql = {0};
    buf_add_text(&sql, "SELECT reason, CAST(count(*) AS text)");
    add_conditions(&sql, store,
                   &(struct store_link_filter){.crawl = crawl, .which = STORE_PUT_OFF});
    buf_add_text(&sql, " GROUP BY reason ORDER BY reason");
    return backend_query(
        store, (struct backend_statement){buf_take(&sql), STR_NONE, on_count_row, &giving}, err);
}
