#include "cli/report/result_list.h"

#include "cli/report/result_json.h"
#include "common/core/base/json_text.h"
#include "common/core/refresh/item.h"
#include "common/io/service.h"
#include "common/store/items.h"

enum {
    ROWS_IN_A_PAGE = 50,
    SEARCH_MS = 200,
    MOST_ITEM_CHANGES = 200
};

static void on_row(void *out, int64_t number, const struct record *record)
{
    json_text_next(out);
    buf_add_char(out, '{');
    result_json_put_line(out, number, record);
    buf_add_char(out, '}');
}

bool result_list_read(struct store *store, struct results_query query, struct buf *out,
                      struct error *err)
{
    struct store_round last;
    int64_t until_ms = service_now_ms() + SEARCH_MS;
    bool ok = store_last_round(store, &last, err);

    /* An index finds a whole URL at once, however long the search for its other matches takes. */
    buf_add_text(out, "{\"exact\":[");
    if (ok && !query.before && str_starts(query.search, "http")) {
        ok = results_read_url(store, query.search, on_row, out, err);
    }
    buf_add_text(out, "],\"rows\":[");
    query.before = query.before ? query.before : INT64_MAX;
    query.round = last.number;
    query.wanted = ROWS_IN_A_PAGE;
    do {
        ok = ok && results_read_window(store, &query, on_row, out, err);
    } while (ok && query.before && query.wanted && service_now_ms() < until_ms);
    buf_add_char(out, ']');
    json_text_put_int(out, "round", last.number);
    if (query.before) {
        json_text_put_int(out, "next", query.before);
    } else {
        json_text_put(out, "next", STR("null"));
    }
    buf_add_text(out, "}\n");
    return ok;
}

struct item_changes {
    struct buf *out;
    int64_t count;
};

static void on_item(void *context, const struct item_row *item)
{
    struct item_changes *changes = context;
    if (++changes->count <= MOST_ITEM_CHANGES) {
        result_json_add_item_change(changes->out, item->change, item->fields, item->previous);
    }
}

/* In the first round every item is new, which is not worth saying. */
static bool put_item_changes(struct store *store, const struct record *record, struct buf *out,
                             struct error *err)
{
    struct item_changes changes = {.out = out};
    struct store_round last;
    json_text_key(out, "item_changes");
    buf_add_char(out, '[');
    bool ok = store_last_round(store, &last, err) &&
              (last.number == 1 ||
               store_read_items(store, item_page_id(record), last.number, on_item, &changes, err));
    buf_add_char(out, ']');
    json_text_put_int(out, "item_change_count", changes.count);
    return ok;
}

bool result_list_read_page(struct store *store, int64_t number, struct buf *out, struct error *err)
{
    struct record record = {0};
    bool is_found;
    bool ok = results_read_row(store, number, &record, &is_found, err);
    if (is_found) {
        buf_add_char(out, '{');
        result_json_put_page(out, number, &record);
        ok = put_item_changes(store, &record, out, err);
        buf_add_text(out, "}\n");
    }
    record_clear(&record);
    return ok;
}
