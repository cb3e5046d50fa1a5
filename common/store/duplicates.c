#include "common/store/duplicates.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/store/backend.h"

#define WANTED "CAST(CAST(wanted.value AS text) AS bigint)"
#define FIRST_PAGE(digest)                                                                         \
    "(SELECT page FROM trawl_digests WHERE digest = " digest " ORDER BY page LIMIT 1)"
#define FIRST_BY_BODY FIRST_PAGE("pages.body_digest")
#define FIRST_BY_TEXT FIRST_PAGE("pages.text_digest")
#define ORIGINAL                                                                                   \
    "(SELECT NULLIF(first.url, pages.url) FROM pages AS first WHERE first.seq IN (" FIRST_BY_BODY  \
    ", " FIRST_BY_TEXT ") ORDER BY first.seq LIMIT 1)"

struct giving {
    void (*on_row)(void *ctx, const struct store_first_row *row);
    void *ctx;
};

bool store_read_version_of_others(struct store *store, int64_t *version, struct error *err)
{
    const char *sql = store->backend->others_commits;
    *version = 0;
    return !sql || backend_select(store, sql, STR_NONE, backend_on_int, version, err);
}

static bool on_first_row(void *ctx, const struct str *cells)
{
    const struct giving *giving = ctx;
    struct store_first_row row = {.digest = json_text_int(cells[0]),
                                  .seq = json_text_int(cells[1]),
                                  .url = cells[2],
                                  .duplicate_of = cells[3],
                                  .has_others = cells[4].ptr != NULL};
    giving->on_row(giving->ctx, &row);
    return true;
}

bool store_find_first_rows(struct store *store, struct str digests,
                           void (*on_row)(void *ctx, const struct store_first_row *row), void *ctx,
                           struct error *err)
{
    struct giving giving = {on_row, ctx};
    char *list = mem_printf("[%.*s]", STR_ARG(digests));
    char *sql =
        mem_printf("SELECT CAST(wanted.value AS text), CAST(seq AS text), url, duplicate_of,"
                   " (SELECT CAST('y' AS text) FROM trawl_digests WHERE digest = " WANTED
                   " AND page > pages.seq LIMIT 1)"
                   " FROM %s AS wanted CROSS JOIN pages WHERE seq = " FIRST_PAGE(WANTED),
                   store->backend->elements);
    bool ok = backend_query(
        store, (struct backend_statement){sql, str_of(list), on_first_row, &giving}, err);
    free(list);
    return ok;
}

bool store_settle_duplicates(struct store *store, struct str digests, struct error *err)
{
    char *list = mem_printf("[%.*s]", STR_ARG(digests));
    char *sql = mem_printf("UPDATE pages SET duplicate_of = " ORIGINAL " WHERE seq %s SELECT page"
                           " FROM %s AS wanted CROSS JOIN trawl_digests WHERE digest = " WANTED "))"
                           " AND COALESCE(duplicate_of, '') <> COALESCE(" ORIGINAL ", '')",
                           store->backend->is_among, store->backend->elements);
    bool ok = backend_transact(
        store, &(struct backend_statement){.sql = sql, .argument = str_of(list)}, 1, err);
    free(list);
    return ok;
}
