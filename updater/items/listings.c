#include "updater/items/listings.h"

#include <inttypes.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/policy/scope.h"
#include "common/core/refresh/item.h"
#include "common/core/refresh/refresh_state.h"
#include "common/store/items.h"

enum {
    WRITTEN_BYTES = 4 << 20
};

struct listings_page {
    const struct record *record;
    char *keys;
    int64_t id, round;
    enum item_cause cause;
    bool is_listed_alike; /* by the row that it replaces */
};

/* Other settings have read the same body, or have named another key or none. */
static bool is_reread(const struct record *record, const struct refresh_state *now,
                      const struct refresh_state *earlier)
{
    return record_get_int(record, RECORD_STATUS) / 100 == 2 && earlier->item_keys &&
           now->settings_digest != earlier->settings_digest &&
           (now->body_digest == earlier->body_digest ||
            !str_equal(item_keys_first(str_of(now->item_keys)),
                       item_keys_first(str_of(earlier->item_keys))));
}

static void add_page(struct listings *listings, const struct listings_page *page)
{
    for (size_t i = 0; i < listings->count; i++) {
        if (listings->pages[i].id == page->id) {
            free(listings->pages[i].keys);
            listings->pages[i] = *page;
            return;
        }
    }
    listings->pages = mem_grow(listings->pages, &listings->capacity, listings->count, sizeof *page);
    listings->pages[listings->count++] = *page;
}

void listings_add(struct listings *listings, const struct record *record,
                  const struct record *stored, enum listings_visit visit)
{
    static const struct record NONE;
    stored = stored ? stored : &NONE;
    if (!refresh_state_has_keys(record) && !refresh_state_has_keys(stored)) {
        return;
    }
    struct refresh_state now;
    struct refresh_state earlier;
    refresh_state_read(&now, record);
    refresh_state_read(&earlier, stored);
    int64_t round = record_get_int(record, RECORD_ROUND);
    bool is_after_visit =
        visit == LISTINGS_OUTSIDE_ROUND && round == record_get_int(stored, RECORD_ROUND);
    listings->has_keys = true;
    if (stored == &NONE || strcmp(record_get(record, RECORD_FETCHED_AT).ptr,
                                  record_get(stored, RECORD_FETCHED_AT).ptr) >= 0) {
        add_page(
            listings,
            &(struct listings_page){
                .record = record,
                .keys = mem_strdup(now.item_keys),
                .id = item_page_id(record),
                .round = round + is_after_visit,
                .cause = visit == LISTINGS_REPARSED || is_reread(record, &now, &earlier)
                             ? ITEM_REREAD
                             : ITEM_VISITED,
                .is_listed_alike =
                    str_equal(str_of(now.item_keys), str_of(earlier.item_keys)) &&
                    str_equal(record_get(record, RECORD_ITEMS), record_get(stored, RECORD_ITEMS)),
            });
    }
    refresh_state_clear(&now);
    refresh_state_clear(&earlier);
}

/* jansson's objects serve as maps, from an item's id in decimal. */
struct comparison {
    json_t **listed; /* for each page, the values that the store has of each item */
    json_t *marked;
    struct buf listings, marks, id;
};

static const char *id_text(struct comparison *comparison, int64_t item)
{
    buf_truncate(&comparison->id, 0);
    buf_add_int(&comparison->id, item);
    return buf_text(&comparison->id);
}

static void on_listing(void *ctx, size_t index, int64_t item, struct str fields)
{
    struct comparison *comparison = ctx;
    json_object_set_new_nocheck(comparison->listed[index], id_text(comparison, item),
                                json_stringn_nocheck(fields.ptr, fields.len));
}

/* `walk` is NULL if the page no longer lists the item. */
static void note(struct comparison *comparison, const struct listings_page *page, const char *id,
                 const struct item_walk *walk)
{
    struct buf *listings = &comparison->listings;
    buf_printf(listings, "%c[%s,%" PRId64, listings->len ? ',' : '[', id, page->id);
    if (walk) {
        buf_add_char(listings, ',');
        record_write_value(page->record, RECORD_URL, listings);
        buf_printf(listings, ",%.*s,", STR_ARG(walk->field));
        json_text_string(listings, walk->item);
    }
    buf_add_char(listings, ']');
    if (!json_object_get(comparison->marked, id)) {
        json_object_set_new_nocheck(comparison->marked, id, json_true());
        buf_printf(&comparison->marks, "%c[%s,%d,%" PRId64 ",", comparison->marks.len ? ',' : '[',
                   id, (int)page->cause, page->round);
        record_write_value(page->record, RECORD_FETCHED_AT, &comparison->marks);
        buf_add_char(&comparison->marks, ']');
    }
}

/* An item that has been met is true in `listed`. Of two on one page with one key, the first counts.
 */
static void compare(struct comparison *comparison, const struct listings_page *page, json_t *listed)
{
    struct item_walk walk = {.items = record_get(page->record, RECORD_ITEMS),
                             .keys = str_of(page->keys)};
    struct url url = {0};
    const char *id;
    json_t *was;
    url_parse(&url, record_get(page->record, RECORD_URL), NULL);
    while (item_next(&walk)) {
        id = walk.key.ptr ? id_text(comparison, item_id(&walk, scope_host(&url))) : NULL;
        was = json_object_get(listed, id);
        if (id && !json_is_true(was)) {
            if (!str_equal(str_of(json_string_value(was)), walk.item)) {
                note(comparison, page, id, &walk);
            }
            json_object_set_new_nocheck(listed, id, json_true());
        }
    }
    json_object_foreach (listed, id, was) {
        if (!json_is_true(was)) {
            note(comparison, page, id, NULL);
        }
    }
    url_clear(&url);
}

static bool flush(struct comparison *comparison, struct store *store, struct error *err)
{
    bool is_empty = comparison->marks.len == 0;
    buf_add_char(&comparison->listings, ']');
    buf_add_char(&comparison->marks, ']');
    bool ok = is_empty || store_write_listings(store, buf_str(&comparison->listings),
                                               buf_str(&comparison->marks), err);
    buf_clear(&comparison->listings);
    buf_clear(&comparison->marks);
    json_object_clear(comparison->marked);
    return ok;
}

static bool write_pages(const struct listings_page **pages, size_t count, struct store *store,
                        struct error *err)
{
    struct comparison comparison = {.listed = mem_resize(NULL, count, sizeof(json_t *)),
                                    .marked = mem_check(json_object())};
    struct buf ids = {0};
    for (size_t i = 0; i < count; i++) {
        comparison.listed[i] = mem_check(json_object());
        buf_printf(&ids, "%c%" PRId64 "%s", i ? ',' : '[', pages[i]->id, i + 1 < count ? "" : "]");
    }
    bool ok = store_read_listings(store, buf_str(&ids), on_listing, &comparison, err);
    for (size_t i = 0; i < count; i++) {
        if (ok) {
            compare(&comparison, pages[i], comparison.listed[i]);
        }
        json_decref(comparison.listed[i]);
    }
    ok = ok && flush(&comparison, store, err);
    json_decref(comparison.marked);
    free(comparison.listed);
    buf_clear(&comparison.id);
    buf_clear(&ids);
    return ok;
}

bool listings_write(const struct listings *listings, struct store *store, struct error *err)
{
    if (listings->count == 0) {
        return true;
    }
    const struct listings_page **part = mem_resize(NULL, listings->count, sizeof(void *));
    size_t count = 0;
    size_t bytes = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < listings->count; i++) {
        const struct listings_page *page = &listings->pages[i];
        if (!page->is_listed_alike) {
            part[count++] = page;
            bytes += record_get(page->record, RECORD_ITEMS).len;
        }
        if (count && (bytes >= WRITTEN_BYTES || i + 1 == listings->count)) {
            ok = write_pages(part, count, store, err);
            count = bytes = 0;
        }
    }
    free(part);
    return ok;
}

bool listings_settle(const struct listings *listings, struct store *store, struct error *err)
{
    return !listings->has_keys || store_settle_items(store, err);
}

void listings_clear(struct listings *listings)
{
    for (size_t i = 0; i < listings->count; i++) {
        free(listings->pages[i].keys);
    }
    free(listings->pages);
    *listings = (struct listings){0};
}
