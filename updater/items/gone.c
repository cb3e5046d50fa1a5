#include "updater/items/gone.h"

#include <inttypes.h>

#include "common/core/base/mem.h"
#include "common/core/base/units.h"
#include "common/core/policy/scope.h"
#include "common/core/refresh/refresh_state.h"
#include "common/io/service.h"
#include "common/store/items.h"

enum {
    ITEMS_AT_ONCE = 5000
};

struct search {
    const struct settings *settings;
    int64_t round, count;
    json_t *seen_in; /* for each host that lags, the last round that has read all of its listings */
    struct url url;
    struct buf marks;
};

static bool on_listing_page(void *ctx, const struct record *row, int64_t cursor)
{
    struct search *search = ctx;
    struct refresh_state state;
    (void)cursor;
    refresh_state_read(&state, row);
    bool is_whole = !state.has_lost_items && !str_is(record_get(row, RECORD_OUTCOME), "failed") &&
                    !str_is(record_get(row, RECORD_TRUNCATED), "true");
    int64_t seen_in = is_whole ? record_get_int(row, RECORD_ROUND) : 0;
    /* A redirect's own row is not repeated, but counts in a round that has reached it. */
    bool is_of_rounds = state.repeatable || record_get_int(row, RECORD_ROUND) == search->round;
    if (seen_in < search->round && is_of_rounds &&
        url_parse_stored(&search->url, record_get(row, RECORD_URL)) &&
        !(record_get(row, RECORD_PARENT).ptr && scope_excludes(search->settings, &search->url))) {
        struct str host = scope_host(&search->url);
        const json_t *least = json_object_getn(search->seen_in, host.ptr, host.len);
        if (!least || seen_in < json_integer_value(least)) {
            json_object_setn_new(search->seen_in, host.ptr, host.len, json_integer(seen_in));
        }
    }
    refresh_state_clear(&state);
    return true;
}

static void on_unlisted(void *ctx, int64_t item, struct str url, int64_t unlisted_in)
{
    struct search *search = ctx;
    search->count++;
    if (!search->seen_in || !url_parse(&search->url, url, NULL)) {
        return;
    }
    struct str host = scope_host(&search->url);
    const json_t *lagging = json_object_getn(search->seen_in, host.ptr, host.len);
    if (unlisted_in <= (lagging ? json_integer_value(lagging) : search->round)) {
        buf_printf(&search->marks, "%c[%" PRId64 ",%d,%" PRId64 ",\"%s\"]",
                   search->marks.len ? ',' : '[', item, ITEM_COMPLETE, search->round,
                   units_time(service_wall_ms()).text);
    }
}

static bool mark_all(struct search *search, struct store *store, struct error *err)
{
    int64_t cursor = 0;
    search->seen_in = mem_check(json_object());
    bool ok =
        store_read(store, &(struct store_filter){.listings = STORE_ONLY_LISTINGS, .lean = true},
                   on_listing_page, search, err);
    while (ok && search->count) {
        search->count = 0;
        buf_truncate(&search->marks, 0);
        ok = store_read_unlisted(store, &cursor, ITEMS_AT_ONCE, on_unlisted, search, err);
        if (ok && search->marks.len) {
            buf_add_char(&search->marks, ']');
            ok = store_write_listings(store, STR("[]"), buf_str(&search->marks), err) &&
                 store_settle_items(store, err);
        }
    }
    return ok;
}

bool gone_mark(struct store *store, const struct settings *settings, int64_t round,
               struct error *err)
{
    struct search search = {.settings = settings, .round = round};
    bool ok = store_settle_items(store, err) &&
              store_read_unlisted(store, &(int64_t){0}, 1, on_unlisted, &search, err) &&
              (!search.count || mark_all(&search, store, err));
    json_decref(search.seen_in);
    url_clear(&search.url);
    buf_clear(&search.marks);
    return ok;
}
