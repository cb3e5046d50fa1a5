#include "updater/hops.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/refresh/change.h"
#include "updater/items/listings.h"

static bool on_found(void *row, size_t index, const struct record *stored)
{
    (void)index;
    record_copy(row, stored);
    return false;
}

/* `row` has no keys afterwards if the store has no such row. `url` may lie in it. */
static bool find(struct store *store, struct str url, int64_t row_key, struct record *row,
                 struct error *err)
{
    struct record wanted = {.row = row_key};
    record_set(&wanted, RECORD_URL, url);
    record_reset(row);
    bool ok = !url.ptr || store_find_each(store, STORE_BY_KEY, &wanted, 1, on_found, row, err);
    record_clear(&wanted);
    return ok;
}

static char *write_target(const struct record *row, const struct settings *settings)
{
    struct refresh_state state;
    struct job known;
    struct buf json = {0};
    refresh_state_read(&state, row);
    job_init(&known);
    refresh_state_inform_job(&known, row, &state, settings);
    buf_add_char(&json, '{');
    json_text_put_string(&json, "url", record_get(row, RECORD_URL));
    json_text_put_string(&json, "etag", str_of(known.etag));
    json_text_put_string(&json, "modified", str_of(known.modified));
    json_text_put_int(&json, "look", known.look);
    json_text_put_int(&json, "flags", known.flags);
    buf_add_char(&json, '}');
    job_clear(&known);
    refresh_state_clear(&state);
    return buf_take(&json);
}

bool hops_inform_job(struct job *job, const struct record *row, const struct settings *settings,
                     struct store *store, struct error *err)
{
    if (!job->push_id || !record_get(row, RECORD_LOCATION).ptr) {
        return true;
    }
    struct record end = {0};
    bool ok = true;
    record_copy(&end, row);
    for (int hop = 1; ok && hop <= JOB_MAX_HOPS && record_get(&end, RECORD_LOCATION).ptr; hop++) {
        ok = find(store, record_get(&end, RECORD_LOCATION), job->push_id + hop + 1, &end, err);
    }
    if (ok && record_get_int(&end, RECORD_STATUS) / 100 == 2) {
        job->target = write_target(&end, settings);
    }
    record_clear(&end);
    return ok;
}

void hops_note_left(struct hops *hops, const struct job *job, const struct record *stored,
                    const struct record *record)
{
    struct str location = record_get(stored, RECORD_LOCATION);
    if (!location.ptr || str_equal(location, record_get(record, RECORD_LOCATION))) {
        return;
    }
    struct refresh_state state;
    refresh_state_read(&state, stored);
    if (state.push_id) {
        hops->records =
            mem_grow(hops->records, &hops->capacity, hops->count, sizeof *hops->records);
        struct record *left = &hops->records[hops->count++];
        *left = (struct record){.row = state.push_id + (int64_t)job_hops(job) + 2};
        record_set(left, RECORD_URL, location);
        record_set(left, RECORD_ROUND, record_get(record, RECORD_ROUND));
        record_set(left, RECORD_FETCHED_AT, record_get(record, RECORD_FETCHED_AT));
    }
    refresh_state_clear(&state);
}

static bool retire(const struct record *row, const struct record *left, struct store *store,
                   struct error *err)
{
    struct record gone = {0};
    struct listings listings = {0};
    change_retire(&gone, row, left);
    listings_add(&listings, &gone, row, LISTINGS_IN_ROUND);
    bool ok = listings_write(&listings, store, err) && store_write(store, &gone, 1, err) &&
              listings_settle(&listings, store, err);
    listings_clear(&listings);
    record_clear(&gone);
    return ok;
}

bool hops_retire(const struct hops *hops, struct store *store, struct error *err)
{
    struct record row = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < hops->count; i++) {
        const struct record *left = &hops->records[i];
        ok = find(store, record_get(left, RECORD_URL), left->row, &row, err);
        /* A row that this round has written lies on the new way too. */
        while (ok && row.present &&
               record_get_int(&row, RECORD_ROUND) < record_get_int(left, RECORD_ROUND)) {
            ok = retire(&row, left, store, err) &&
                 find(store, record_get(&row, RECORD_LOCATION), row.row + 1, &row, err);
        }
    }
    record_clear(&row);
    return ok;
}

void hops_clear(struct hops *hops)
{
    for (size_t i = 0; i < hops->count; i++) {
        record_clear(&hops->records[i]);
    }
    free(hops->records);
    *hops = (struct hops){0};
}
