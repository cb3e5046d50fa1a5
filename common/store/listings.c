/* What each page lists, and the settling of items from that.
 *
 * No transaction stays open while C decides. An item is written only if its mark is still the one
 * that was read with it, and a newer mark means that it will be settled again. */
#include <inttypes.h>
#include <openssl/rand.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/refresh/difference.h"
#include "common/store/backend.h"
#include "common/store/items.h"

enum {
    SETTLED_AT_ONCE = 5000,
    SETTLED_BYTES = 8 << 20,
    LISTINGS_COMPARED = 32 /* an item in a side bar is on every page */
};

/* The first two numbers of an element. */
#define ITEM "CAST(value ->> 0 AS bigint)"
#define SECOND "CAST(value ->> 1 AS bigint)"

/* Follows a table of elements that begin with an item and its mark. It is no join, because
 * PostgreSQL takes a table that is often empty for a small one, and would read it for each element.
 */
#define STILL_MARKED                                                                               \
    " AS given WHERE (SELECT mark FROM trawl_unsettled WHERE item = " ITEM ") = " SECOND

struct giving {
    void (*on_listing)(void *ctx, size_t index, int64_t item, struct str fields);
    void *ctx;
};

static bool on_listing_row(void *ctx, const struct str *cells)
{
    const struct giving *giving = ctx;
    giving->on_listing(giving->ctx, (size_t)json_text_int(cells[0]), json_text_int(cells[1]),
                       cells[2]);
    return true;
}

bool store_read_listings(struct store *store, struct str pages,
                         void (*on_listing)(void *ctx, size_t index, int64_t item,
                                            struct str fields),
                         void *ctx, struct error *err)
{
    struct giving giving = {on_listing, ctx};
    char *sql =
        mem_printf("SELECT CAST(place AS text), CAST(item AS text), fields FROM %s AS given"
                   " CROSS JOIN trawl_listings WHERE page = CAST(CAST(value AS text) AS bigint)",
                   store->backend->elements);
    return backend_query(store, (struct backend_statement){sql, pages, on_listing_row, &giving},
                         err);
}

bool store_write_listings(struct store *store, struct str listings, struct str marks,
                          struct error *err)
{
    const char *elements = store->backend->elements;
    uint64_t mark = 0;
    RAND_bytes((unsigned char *)&mark, sizeof mark);
    struct backend_statement steps[] = {
        {.sql = mem_strdup(store->backend->lock_items)},
        {.sql = mem_printf("DELETE FROM trawl_listings WHERE seq %s SELECT (SELECT seq FROM"
                           " trawl_listings WHERE item = " ITEM " AND page = " SECOND
                           ") FROM %s AS given))",
                           store->backend->is_among, elements),
         .argument = listings},
        {.sql = mem_printf("INSERT INTO trawl_listings (item, page, url, key_field, fields)"
                           " SELECT " ITEM ", " SECOND ", value ->> 2, value ->> 3, value ->> 4"
                           " FROM %s AS given WHERE value ->> 2 IS NOT NULL ORDER BY place",
                           elements),
         .argument = listings},
        {.sql = mem_printf("INSERT INTO trawl_unsettled (item, mark, cause, round, at)"
                           " SELECT " ITEM ", %" PRIu64 ", " SECOND ", CAST(value ->> 2 AS bigint),"
                           " value ->> 3 FROM %s AS given WHERE true ORDER BY place"
                           " ON CONFLICT (item) DO UPDATE SET mark = excluded.mark,"
                           " cause = excluded.cause, round = excluded.round, at = excluded.at",
                           mark >> 1, elements),
         .argument = marks},
    };
    return backend_transact(store, steps, COUNT_OF(steps), err);
}

/* What select_marked() gives. The URL, page and key field are those of the first listing. */
enum cell {
    CELL_ITEM,
    CELL_MARK,
    CELL_CAUSE,
    CELL_NEWS_ROUND,
    CELL_AT,
    CELL_URL,
    CELL_PAGE,
    CELL_KEY_FIELD,
    CELL_FIELDS,
    CELL_PREVIOUS,
    CELL_STATE,
    CELL_CHANGE,
    CELL_FIRST_SEEN_AT,
    CELL_CHANGED_AT,
    CELL_ROUND,
    CELL_UNLISTED_IN,
    CELL_LISTINGS
};

static char *select_marked(const struct backend *backend)
{
    return mem_printf(
        "SELECT CAST(marked.item AS text), CAST(mark AS text), CAST(cause AS text),"
        " CAST(marked.round AS text), at, COALESCE(home.url, items.url),"
        " CAST(COALESCE(home.page, items.page) AS text), COALESCE(home.key_field, items.key_field),"
        " CAST(items.fields AS text), CAST(previous AS text), state, change, first_seen_at, "
        "changed_at,"
        " CAST(items.round AS text), CAST(unlisted_in AS text),"
        " (SELECT '[' || %s(latest.fields, ',') || ']' FROM (SELECT fields FROM trawl_listings"
        " WHERE item = marked.item ORDER BY seq DESC LIMIT %d) AS latest)"
        " FROM (SELECT * FROM trawl_unsettled ORDER BY seq LIMIT %d) AS marked"
        " LEFT JOIN items ON items.id = marked.item LEFT JOIN trawl_listings AS home ON home.seq ="
        " (SELECT seq FROM trawl_listings WHERE item = marked.item ORDER BY seq LIMIT 1)"
        " ORDER BY marked.seq",
        backend->join_texts, LISTINGS_COMPARED, SETTLED_AT_ONCE);
}

/* JSON arrays, whose elements begin with an item and its mark. */
struct settling {
    struct buf marks, rows, forgotten;
    struct buf reported, history; /* the items whose history of a round is replaced, and by what */
    struct item_change change;
    struct buf key_field, key;
};

static void add_text(struct buf *list, struct str text)
{
    buf_add_text(list, text.ptr ? "," : ",null");
    if (text.ptr) {
        json_text_string(list, text);
    }
}

static void begin_element(struct buf *list, const struct str *cells)
{
    buf_printf(list, "%c[%.*s,%.*s", list->len ? ',' : '[', STR_ARG(cells[CELL_ITEM]),
               STR_ARG(cells[CELL_MARK]));
}

static void add_row(struct settling *settling, const struct str *cells)
{
    const struct item_row *row = &settling->change.row;
    const struct str texts[] = {cells[CELL_KEY_FIELD], cells[CELL_URL], cells[CELL_PAGE],
                                row->fields,           row->change,     row->previous,
                                row->first_seen_at,    row->changed_at, row->state};
    begin_element(&settling->rows, cells);
    buf_printf(&settling->rows, ",%s,%" PRId64 ",%" PRId64, settling->key.ptr + 1, row->round,
               row->unlisted_in);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        add_text(&settling->rows, texts[i]);
    }
    buf_add_char(&settling->rows, ']');
}

static void add_history(struct settling *settling, const struct str *cells)
{
    int64_t round = settling->change.row.round;
    begin_element(&settling->reported, cells);
    buf_printf(&settling->reported, ",%" PRId64 "]", round);
    for (struct str rest = buf_str(&settling->change.differences), each;
         json_text_element(&rest, &each);) {
        begin_element(&settling->history, cells);
        buf_printf(&settling->history, ",%" PRId64 ",%s", round, settling->key.ptr + 1);
        add_text(&settling->history, cells[CELL_URL]);
        buf_printf(&settling->history, ",%.*s", STR_ARG(str_skip(each, 1)));
    }
}

static void judge(struct settling *settling, const struct str *cells)
{
    struct item_row stored = {cells[CELL_FIELDS],
                              cells[CELL_PREVIOUS],
                              cells[CELL_STATE],
                              cells[CELL_CHANGE],
                              cells[CELL_FIRST_SEEN_AT],
                              cells[CELL_CHANGED_AT],
                              json_text_int(cells[CELL_ROUND]),
                              json_text_int(cells[CELL_UNLISTED_IN])};
    buf_truncate(&settling->key_field, 0);
    json_text_string(&settling->key_field, cells[CELL_KEY_FIELD]);
    struct str field = buf_str(&settling->key_field);
    item_change_judge(&settling->change, &stored,
                      &(struct item_news){(enum item_cause)json_text_int(cells[CELL_CAUSE]),
                                          json_text_int(cells[CELL_NEWS_ROUND]), cells[CELL_AT],
                                          field, cells[CELL_LISTINGS]});
    buf_truncate(&settling->key, 0);
    buf_add_char(&settling->key, '[');
    difference_add_cell(
        &settling->key,
        difference_member(settling->change.row.fields, (struct str){field.ptr + 1, field.len - 2}));
}

static bool on_marked_row(void *ctx, const struct str *cells)
{
    struct settling *settling = ctx;
    const struct item_row *row = &settling->change.row;
    judge(settling, cells);
    begin_element(&settling->marks, cells);
    buf_add_char(&settling->marks, ']');
    if (!row->fields.ptr) {
        begin_element(&settling->forgotten, cells);
        buf_add_char(&settling->forgotten, ']');
        return true;
    }
    add_row(settling, cells);
    if (row->round > 1 && json_text_int(cells[CELL_CAUSE]) != ITEM_REREAD) {
        add_history(settling, cells);
    }
    return settling->rows.len + settling->history.len < SETTLED_BYTES;
}

static struct backend_statement step(const char *before, const char *elements, const char *after,
                                     struct buf *list)
{
    buf_add_text(list, list->len ? "]" : "[]");
    return (struct backend_statement){
        .sql = mem_printf("%s FROM %s" STILL_MARKED "%s", before, elements, after),
        .argument = buf_str(list)};
}

static bool write_settled(struct store *store, struct settling *settling, struct error *err)
{
    const struct backend *backend = store->backend;
    char *insert = mem_printf(
        "INSERT INTO items (id, key, round, unlisted_in, key_field, url, page, fields, change,"
        " previous, first_seen_at, changed_at, state) SELECT " ITEM ", value ->> 2,"
        " CAST(value ->> 3 AS bigint), NULLIF(CAST(value ->> 4 AS bigint), 0), value ->> 5,"
        " value ->> 6, CAST(value ->> 7 AS bigint), CAST(value ->> 8 AS %s), value ->> 9,"
        " CAST(value ->> 10 AS %s), value ->> 11, value ->> 12, value ->> 13",
        backend->json_type, backend->json_type);
    char *forget = mem_printf("DELETE FROM items WHERE id %s SELECT " ITEM, backend->is_among);
    char *unmark =
        mem_printf("DELETE FROM trawl_unsettled WHERE item %s SELECT " ITEM, backend->is_among);
    struct backend_statement steps[] = {
        {.sql = mem_strdup(backend->lock_items)},
        step("DELETE FROM trawl_item_history WHERE (round, item) IN"
             " (SELECT CAST(value ->> 2 AS bigint), " ITEM,
             backend->elements, ")", &settling->reported),
        step("INSERT INTO trawl_item_history SELECT CAST(value ->> 2 AS bigint), " ITEM ","
             " value ->> 4, value ->> 3, value ->> 5, value ->> 6, value ->> 7",
             backend->elements, " ORDER BY place", &settling->history),
        step(insert, backend->elements,
             " ORDER BY place ON CONFLICT (id) DO UPDATE SET round = excluded.round,"
             " unlisted_in = excluded.unlisted_in, url = excluded.url, page = excluded.page,"
             " fields = excluded.fields, change = excluded.change, previous = excluded.previous,"
             " changed_at = excluded.changed_at, state = excluded.state",
             &settling->rows),
        step(forget, backend->elements, "))", &settling->forgotten),
        step(unmark, backend->elements, "))", &settling->marks),
    };
    free(insert);
    free(forget);
    free(unmark);
    return backend_transact(store, steps, COUNT_OF(steps), err);
}

static void settling_clear(struct settling *settling)
{
    struct buf *lists[] = {&settling->marks,    &settling->rows,    &settling->forgotten,
                           &settling->reported, &settling->history, &settling->key_field,
                           &settling->key};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        buf_clear(lists[i]);
    }
    item_change_clear(&settling->change);
}

bool store_settle_items(struct store *store, struct error *err)
{
    bool ok = true;
    for (bool has_more = true; ok && has_more;) {
        struct settling settling = {0};
        ok = backend_query(store,
                           (struct backend_statement){select_marked(store->backend), STR_NONE,
                                                      on_marked_row, &settling},
                           err);
        has_more = settling.marks.len > 0;
        ok = ok && (!has_more || write_settled(store, &settling, err));
        settling_clear(&settling);
    }
    return ok;
}
