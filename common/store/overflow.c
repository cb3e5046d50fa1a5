/* The chunks of jobs that have overflowed. A chunk that is taken is only marked, so that the taking
 * can be undone, and so that its jobs can be found again if Redis is lost. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/store/backend.h"
#include "common/store/frontier.h"

enum {
    TAKEN_KEPT_MS = 7 * 24 * 3600 * 1000,
    CHUNKS_AT_ONCE = 500,
    OTHER_STATEMENTS = 8
};

struct transaction {
    struct exchange *exchange;
    const struct backend *backend;
    int64_t crawl, prefix, part;
    char *is_newest; /* SQL for whether no later exchange has been made, by another updater */
    struct backend_statement *statements;
    size_t count;
};

__attribute__((format(printf, 3, 4))) static struct backend_statement *
add(struct transaction *transaction, struct str argument, const char *format, ...)
{
    char *sql = NULL;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&sql, format, args);
    va_end(args);
    struct backend_statement *added = &transaction->statements[transaction->count++];
    *added = (struct backend_statement){
        .sql = mem_check(len < 0 ? NULL : sql), .argument = argument, .ctx = transaction->exchange};
    return added;
}

static bool on_newest(void *ctx, const struct str *cells)
{
    struct exchange *exchange = ctx;
    exchange->is_overtaken = json_text_int(cells[0]) != exchange->id;
    return true;
}

static void add_beginning(struct transaction *t)
{
    const struct exchange *exchange = t->exchange;
    add(t, STR_NONE,
        "INSERT INTO trawl_exchanges VALUES (%" PRId64 ", %" PRId64 ", %" PRId64 ") ON CONFLICT"
        " (part) DO UPDATE SET id = excluded.id WHERE trawl_exchanges.id <= excluded.id",
        t->part, t->crawl, exchange->id);
    add(t, STR_NONE, "SELECT CAST(id AS text) FROM trawl_exchanges WHERE part = %" PRId64, t->part)
        ->on_row = on_newest;
    add(t, STR_NONE,
        "DELETE FROM trawl_overflow WHERE part = %" PRId64 " AND written > %" PRId64 " AND %s",
        t->part, exchange->last_id, t->is_newest);
    add(t, STR_NONE,
        "UPDATE trawl_overflow SET taken = 0 WHERE part = %" PRId64 " AND taken > %" PRId64
        " AND %s",
        t->part, exchange->last_id, t->is_newest);
    if (exchange->is_last) {
        add(t, STR_NONE, "DELETE FROM trawl_overflow WHERE prefix = %" PRId64 " AND %s", t->prefix,
            t->is_newest);
    } else {
        add(t, STR_NONE,
            "DELETE FROM trawl_overflow WHERE part = %" PRId64 " AND taken BETWEEN 1 AND %" PRId64,
            t->part, exchange->id - TAKEN_KEPT_MS);
    }
}

static void add_chunks(struct transaction *t, struct str json)
{
    add(t, json,
        "INSERT INTO trawl_overflow (crawl, prefix, part, site, priority, written, taken, jobs,"
        " lines) SELECT %" PRId64 ", %" PRId64 ", %" PRId64 ", value ->> 0,"
        " CAST(value ->> 1 AS bigint), %" PRId64 ", 0, CAST(value ->> 2 AS bigint), value ->> 3"
        " FROM %s AS given WHERE %s ORDER BY place",
        t->crawl, t->prefix, t->part, t->exchange->id, t->backend->elements, t->is_newest);
}

/* Takes the site's first chunks, until they hold as many jobs as it wants. */
static void add_taking(struct transaction *t, const struct exchange_site *site)
{
    add(t, site->site,
        "UPDATE trawl_overflow SET taken = %" PRId64 " WHERE %s AND seq %s SELECT seq FROM"
        " (SELECT seq, sum(jobs) OVER (ORDER BY priority DESC, seq) - jobs AS earlier FROM"
        " (SELECT seq, priority, jobs FROM trawl_overflow WHERE part = %" PRId64 " AND taken = 0"
        " AND site = CAST($1 AS text) ORDER BY priority DESC, seq LIMIT %" PRId64
        ") AS leading_ones)"
        " AS summed WHERE earlier < %" PRId64 "))",
        t->exchange->id, t->is_newest, t->backend->is_among, t->part, site->wanted, site->wanted);
}

static bool on_refill(void *ctx, const struct str *cells)
{
    struct exchange_site *site = &((struct exchange *)ctx)->sites[json_text_int(cells[0])];
    buf_add(&site->refill, cells[1]);
    site->has_more = cells[2].ptr != NULL;
    site->next_priority = json_text_int(cells[2]);
    return true;
}

/* `names` gets the sites that want jobs, as [[index, site]...]. No statement has a join, because
 * PostgreSQL takes a table that was last seen empty for a small one, and would read it whole. */
static void add_refills(struct transaction *t, struct buf *names)
{
    const struct exchange *exchange = t->exchange;
    buf_add_char(names, '[');
    for (size_t i = 0; i < exchange->site_count; i++) {
        buf_truncate(&exchange->sites[i].refill, 0);
        if (exchange->sites[i].wanted > 0) {
            add_taking(t, &exchange->sites[i]);
            json_text_next(names);
            buf_printf(names, "[\"%zu\",", i);
            json_text_string(names, exchange->sites[i].site);
            buf_add_char(names, ']');
        }
    }
    buf_add_char(names, ']');
    add(t, buf_str(names),
        "SELECT value ->> 0, (SELECT %s(lines, '') FROM (SELECT lines FROM trawl_overflow"
        " WHERE part = %" PRId64 " AND taken = %" PRId64 " AND site = value ->> 1"
        " ORDER BY priority DESC, seq) AS chunks),"
        " (SELECT CAST(priority AS text) FROM trawl_overflow WHERE part = %" PRId64
        " AND taken = 0 AND site = value ->> 1 ORDER BY trawl_overflow.priority DESC LIMIT 1)"
        " FROM %s AS given",
        t->backend->join_texts, t->part, exchange->id, t->part, t->backend->elements)
        ->on_row = on_refill;
}

static bool exchange_chunks(struct store *store, struct transaction *t, struct error *err)
{
    struct buf chunks = {0};
    struct buf names = {0};
    t->statements = mem_new((t->exchange->site_count + OTHER_STATEMENTS) * sizeof *t->statements);
    t->is_newest = mem_printf("EXISTS (SELECT 1 FROM trawl_exchanges WHERE trawl_exchanges.part = "
                              "%" PRId64 " AND id = %" PRId64 ")",
                              t->part, t->exchange->id);
    exchange_write_chunks(t->exchange, &chunks);
    add_beginning(t);
    add_chunks(t, buf_str(&chunks));
    add_refills(t, &names);
    bool ok = backend_transact(store, t->statements, t->count, err);
    free(t->statements);
    free(t->is_newest);
    buf_clear(&chunks);
    buf_clear(&names);
    return ok;
}

static bool check_store(struct store *store, const struct transaction *t, struct error *err)
{
    int64_t id = 0;
    char *sql =
        mem_printf("SELECT CAST(id AS text) FROM trawl_exchanges WHERE part = %" PRId64, t->part);
    bool ok =
        backend_query(store, (struct backend_statement){sql, STR_NONE, backend_on_int, &id}, err);
    t->exchange->is_other_store = id < t->exchange->last_id;
    return ok;
}

static int64_t digest(const void *bytes, size_t len, int64_t seed)
{
    return (int64_t)(XXH3_64bits_withSeed(bytes, len, (uint64_t)seed) >> 1);
}

bool store_exchange(struct store *store, const char *crawl, struct exchange *exchange,
                    struct error *err)
{
    struct transaction t = {
        .exchange = exchange, .backend = store->backend, .crawl = backend_crawl(crawl)};
    t.prefix = digest(exchange->prefix.ptr, exchange->prefix.len, t.crawl);
    t.part = digest(NULL, 0, t.prefix ^ exchange->created);
    struct store_links links = {crawl, buf_str(&exchange->links), .is_decided = true};
    if (exchange->has_overflow && !check_store(store, &t, err)) {
        return false;
    }
    return exchange->is_other_store ||
           (store_write_with_links(store, NULL, 0, &links, err) &&
            (!(exchange->site_count || exchange->is_last) || exchange_chunks(store, &t, err)));
}

struct chunk_giving {
    bool (*on_chunk)(void *ctx, struct str site, struct str lines, int64_t cursor);
    void *ctx;
};

static bool on_chunk_row(void *ctx, const struct str *cells)
{
    const struct chunk_giving *giving = ctx;
    return giving->on_chunk(giving->ctx, cells[1], cells[2], json_text_int(cells[0]));
}

bool store_read_chunks(struct store *store, const struct store_chunk_filter *filter,
                       bool (*on_chunk)(void *ctx, struct str site, struct str lines,
                                        int64_t cursor),
                       void *ctx, struct error *err)
{
    struct chunk_giving giving = {on_chunk, ctx};
    char *sql = mem_printf("SELECT CAST(seq AS text), site, lines FROM trawl_overflow WHERE seq > "
                           "%" PRId64 " AND crawl = %" PRId64 " AND written <= %" PRId64
                           " ORDER BY trawl_overflow.seq LIMIT %d",
                           filter->after, backend_crawl(filter->crawl), filter->written_before_ms,
                           CHUNKS_AT_ONCE);
    return backend_query(store, (struct backend_statement){sql, STR_NONE, on_chunk_row, &giving},
                         err);
}
