#include "updater/duplicates.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/core/base/mem.h"
#include "common/store/duplicates.h"

static const enum record_key DIGESTS[] = {RECORD_BODY_DIGEST, RECORD_TEXT_DIGEST};

/* A record whose original is yet to be found. */
struct duplicate {
    struct record *record;
    int64_t digests[COUNT_OF(DIGESTS)]; /* 0 for none */
    int64_t first_seq;                  /* of the first row that has one of them, or 0 */
};

static void list_digests(struct buf *list, const struct record *record)
{
    for (size_t i = 0; i < COUNT_OF(DIGESTS); i++) {
        if (record_get(record, DIGESTS[i]).ptr) {
            buf_add_text(list, list->len ? "," : "");
            buf_add(list, record_get(record, DIGESTS[i]));
        }
    }
}

/* An original whose content is as it was stays one, so most pages of a round cost nothing here. */
void duplicates_add(struct duplicates *duplicates, struct record *record,
                    const struct record *stored)
{
    struct duplicate item = {.record = record};
    bool is_as_stored = stored != NULL;
    for (size_t i = 0; i < COUNT_OF(DIGESTS); i++) {
        item.digests[i] = record_get_int(record, DIGESTS[i]);
        is_as_stored = is_as_stored && item.digests[i] == record_get_int(stored, DIGESTS[i]);
    }
    bool was_original = stored && !record_get(stored, RECORD_DUPLICATE_OF).ptr;
    if (was_original && !is_as_stored) {
        list_digests(&duplicates->left, stored);
    }
    if (item.digests[0] && !(was_original && is_as_stored)) {
        duplicates->items = mem_grow(duplicates->items, &duplicates->capacity, duplicates->count,
                                     sizeof *duplicates->items);
        duplicates->items[duplicates->count++] = item;
        duplicates->has_old_rows |= stored != NULL;
    }
}

static bool has_digest(const struct duplicate *item, int64_t digest)
{
    return digest && (item->digests[0] == digest || item->digests[1] == digest);
}

static void name_original(struct duplicate *item, struct str url, struct str duplicate_of)
{
    struct str own = record_get(item->record, RECORD_URL);
    bool is_original = str_equal(url, own) || str_equal(duplicate_of, own);
    record_set(item->record, RECORD_DUPLICATE_OF,
               is_original        ? STR_NONE
               : duplicate_of.ptr ? duplicate_of
                                  : url);
}

static void on_first_row(void *context, const struct store_first_row *row)
{
    const struct duplicates *duplicates = context;
    for (size_t i = 0; i < duplicates->count; i++) {
        struct duplicate *item = &duplicates->items[i];
        if (has_digest(item, row->digest) && (!item->first_seq || row->seq < item->first_seq)) {
            item->first_seq = row->seq;
            name_original(item, row->url, row->duplicate_of);
        }
    }
}

static void look_in_commit(const struct duplicates *duplicates, struct duplicate *item)
{
    for (const struct duplicate *other = duplicates->items; other < item; other++) {
        if (has_digest(other, item->digests[0]) || has_digest(other, item->digests[1])) {
            name_original(item, record_get(other->record, RECORD_URL),
                          record_get(other->record, RECORD_DUPLICATE_OF));
            return;
        }
    }
}

/* Gives the callback the first row of each of the records' digests, and of those in `more`. */
static bool look_up(struct duplicates *duplicates, struct str more,
                    void (*on_row)(void *context, const struct store_first_row *row),
                    struct store *store, struct error *err)
{
    struct buf list = {0};
    buf_add(&list, more);
    for (size_t i = 0; i < duplicates->count; i++) {
        list_digests(&list, duplicates->items[i].record);
    }
    bool ok = !list.len || store_find_first_rows(store, buf_str(&list), on_row, duplicates, err);
    buf_clear(&list);
    return ok;
}

bool duplicates_name(struct duplicates *duplicates, struct store *store, struct error *err)
{
    bool ok =
        !duplicates->count || (store_read_version_of_others(store, &duplicates->version, err) &&
                               look_up(duplicates, STR_NONE, on_first_row, store, err));
    for (size_t i = 0; ok && i < duplicates->count; i++) {
        if (!duplicates->items[i].first_seq) {
            look_in_commit(duplicates, &duplicates->items[i]);
        }
    }
    return ok;
}

static void on_written_row(void *context, const struct store_first_row *row)
{
    struct duplicates *duplicates = context;
    char digest[24];
    snprintf(digest, sizeof digest, "%" PRId64, row->digest);
    bool is_unsettled =
        memmem(buf_text(&duplicates->left), duplicates->left.len, digest, strlen(digest));
    for (size_t i = 0; i < duplicates->count; i++) {
        const struct duplicate *item = &duplicates->items[i];
        if (has_digest(item, row->digest)) {
            struct str original = record_get(item->record, RECORD_DUPLICATE_OF);
            is_unsettled |= original.ptr ? !str_equal(original, row->url) || row->duplicate_of.ptr
                                         : row->has_others;
        }
    }
    if (is_unsettled) {
        buf_add_text(&duplicates->unsettled, duplicates->unsettled.len ? "," : "");
        buf_add_text(&duplicates->unsettled, digest);
    }
}

/* Another updater may have written or changed an original meanwhile. Each looks again after its own
 * commit, so one of the two sees both. */
bool duplicates_settle(struct duplicates *duplicates, struct store *store, struct error *err)
{
    int64_t version = 0;
    if (duplicates->version && !store_read_version_of_others(store, &version, err)) {
        return false;
    }
    if (version && version == duplicates->version && !duplicates->has_old_rows &&
        !duplicates->left.len) {
        return true;
    }
    return look_up(duplicates, buf_str(&duplicates->left), on_written_row, store, err) &&
           (!duplicates->unsettled.len ||
            store_settle_duplicates(store, buf_str(&duplicates->unsettled), err));
}

void duplicates_clear(struct duplicates *duplicates)
{
    free(duplicates->items);
    buf_clear(&duplicates->left);
    buf_clear(&duplicates->unsettled);
}
