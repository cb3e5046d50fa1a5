#include "common/export/records.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/refresh/item.h"
#include "common/core/refresh/refresh_state.h"
#include "common/store/items.h"

struct reading {
    struct store *store;
    int64_t changed_in;
    enum records_grain grain;
    bool (*on_record)(void *ctx, const struct record *record);
    void *ctx;
    struct error *err;
    bool has_failed;

    /* Of one page. Each of `items` has only the keys in which it differs from the page. */
    struct record *items;
    size_t count, capacity;
    struct record record;
    struct buf list, unkeyed;
};

static const enum record_key OWN_KEYS[] = {RECORD_ITEMS, RECORD_CHANGE, RECORD_PREVIOUS,
                                           RECORD_FIRST_SEEN_AT, RECORD_CHANGED_AT};

static void on_item(void *ctx, const struct item_row *item)
{
    struct reading *reading = ctx;
    struct buf *list = &reading->list;
    buf_add_char(list, list->len ? ',' : '[');
    buf_add(list, item->fields);
    if (reading->grain == RECORDS_BY_ITEM) {
        buf_add_char(list, ']');
        const struct str values[] = {buf_str(list), item->change, item->previous,
                                     item->first_seen_at, item->changed_at};
        reading->items =
            mem_grow(reading->items, &reading->capacity, reading->count, sizeof *reading->items);
        struct record *own = &reading->items[reading->count++];
        *own = (struct record){0};
        for (size_t i = 0; i < COUNT_OF(OWN_KEYS); i++) {
            record_set(own, OWN_KEYS[i], values[i]);
        }
        buf_truncate(list, 0);
    }
}

static bool give_items(struct reading *reading)
{
    size_t of_page = reading->record.values.len;
    bool wanted = true;
    for (size_t i = 0; wanted && i < reading->count; i++) {
        buf_truncate(&reading->record.values, of_page);
        for (size_t key = 0; key < COUNT_OF(OWN_KEYS); key++) {
            record_set(&reading->record, OWN_KEYS[key],
                       record_get(&reading->items[i], OWN_KEYS[key]));
        }
        wanted = reading->on_record(reading->ctx, &reading->record);
    }
    return wanted;
}

/* Whether a page that lists items has something to say beside them. */
static bool speaks_for_itself(const struct reading *reading, const struct record *page,
                              struct str keys, bool has_unkeyed)
{
    bool is_new = str_is(record_get(page, RECORD_CHANGE), "new");
    bool is_bare = record_get_int(page, RECORD_STATUS) / 100 == 2 && item_is_all_of(page, keys);
    if (!reading->changed_in) {
        return has_unkeyed || (!reading->count && (!is_bare || record_get(page, RECORD_ERROR).ptr));
    }
    return record_get_int(page, RECORD_ROUND) == reading->changed_in &&
           (is_new ? has_unkeyed || (!reading->count && !is_bare)
                   : record_get(page, RECORD_DIFFERENCES).ptr != NULL);
}

static bool give_page(struct reading *reading, const struct record *page, struct str keys)
{
    struct buf *list = &reading->list;
    struct str unkeyed = item_unkeyed(page, keys, &reading->unkeyed);
    if (reading->grain == RECORDS_BY_ITEM &&
        !speaks_for_itself(reading, page, keys, unkeyed.ptr != NULL)) {
        return true;
    }
    buf_add_text(list, !list->len ? "" : unkeyed.ptr ? "," : "]");
    buf_add(list, str_skip(unkeyed, list->len ? 1 : 0));
    record_copy(&reading->record, page);
    record_set(&reading->record, RECORD_ITEMS, list->len ? buf_str(list) : STR_NONE);
    return reading->on_record(reading->ctx, &reading->record);
}

static bool on_page(void *ctx, const struct record *page, int64_t cursor __attribute__((unused)))
{
    struct reading *reading = ctx;
    if (!refresh_state_has_keys(page)) {
        return reading->on_record(reading->ctx, page);
    }
    struct refresh_state state;
    refresh_state_read(&state, page);
    buf_truncate(&reading->list, 0);
    record_copy(&reading->record, page);
    reading->has_failed = !store_read_items(reading->store, item_page_id(page), reading->changed_in,
                                            on_item, reading, reading->err);
    bool wanted = !reading->has_failed && give_items(reading) &&
                  give_page(reading, page, str_of(state.item_keys));
    while (reading->count) {
        record_clear(&reading->items[--reading->count]);
    }
    refresh_state_clear(&state);
    return wanted;
}

bool records_read(struct store *store, const struct store_filter *filter, enum records_grain grain,
                  bool (*on_record)(void *ctx, const struct record *record), void *ctx,
                  struct error *err)
{
    struct reading reading = {
        store, filter->changed_in, filter->changed_in ? RECORDS_BY_ITEM : grain, on_record,
        ctx,   .err = err};
    struct store_filter pages = *filter;
    pages.listings = STORE_ALSO_LISTINGS;
    bool ok = store_read(store, &pages, on_page, &reading, err) && !reading.has_failed;
    free(reading.items);
    record_clear(&reading.record);
    buf_clear(&reading.list);
    buf_clear(&reading.unkeyed);
    return ok;
}
