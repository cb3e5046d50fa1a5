/* An item's `state` is a stored format: {"order": [[DIGEST, ROUND]...], "was": {}, "was_at": TIME}.
 *
 * Pages may disagree about an item: one has been refreshed and another not yet, or one abridges its
 * name. The version that turned up last wins, and `order` remembers which that was, so that a move
 * to another page changes nothing. ROUND is the one in which the last page dropped the version, or
 * 0. `was` has the values of the round before, if neither `fields` nor `previous` has. */
#include "common/core/refresh/item_change.h"

#include <inttypes.h>
#include <sys/param.h>
#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/refresh/difference.h"

enum {
    MOST_VERSIONS = 64
};

struct versions {
    struct version {
        int64_t digest;
        struct str values; /* absent if no page has it now */
    } list[MOST_VERSIONS];
    size_t count;
};

static int64_t digest_of(struct str values)
{
    return (int64_t)(XXH3_64bits(values.ptr, values.len) >> 24);
}

static struct version *find_or_add(struct versions *versions, int64_t digest)
{
    size_t i = 0;
    while (i < versions->count && versions->list[i].digest != digest) {
        i++;
    }
    if (i == versions->count && i < MOST_VERSIONS) {
        versions->list[versions->count++] = (struct version){.digest = digest};
    }
    return i < MOST_VERSIONS ? &versions->list[i] : NULL;
}

/* Returns how many of the versions were known. Those that are new come after them. */
static size_t gather(struct versions *versions, const struct item_row *stored, struct str listings,
                     int64_t round)
{
    struct str order = json_text_get(stored->state, "order");
    versions->count = 0;
    if (!order.ptr && stored->fields.ptr) {
        find_or_add(versions, digest_of(stored->fields));
    }
    for (struct str pair, digest, dropped;
         versions->count < MOST_VERSIONS / 2 && json_text_element(&order, &pair);) {
        json_text_element(&pair, &digest);
        int64_t dropped_in = json_text_element(&pair, &dropped) ? json_text_int(dropped) : 0;
        if (!dropped_in || dropped_in == round) {
            find_or_add(versions, json_text_int(digest));
        }
    }
    size_t known = versions->count;
    for (struct str values; json_text_element(&listings, &values);) {
        struct version *version = find_or_add(versions, digest_of(values));
        if (version) {
            version->values = values;
        }
    }
    return known;
}

static struct str first_value(const struct str *objects, size_t count, struct str name)
{
    for (size_t i = 0; i < count; i++) {
        struct str value = difference_member(objects[i], name);
        if (value.ptr && !str_is(value, "null")) {
            return value;
        }
    }
    return STR("null");
}

/* Each field has the first value that any of the objects gives it. */
static void merge(struct buf *out, const struct str *objects, size_t count)
{
    if (count == 1) {
        buf_add(out, objects[0]);
        return;
    }
    buf_add_char(out, '{');
    for (size_t i = 0; i < count; i++) {
        for (struct str rest = objects[i], name, value; json_text_member(&rest, &name, &value);) {
            if (!difference_member(buf_str(out), name).ptr) {
                json_text_put_member(out, name, first_value(objects + i, count - i, name));
            }
        }
    }
    buf_add_char(out, '}');
}

/* Fills `fields` if any page lists the item, and `order` unless `fields` tells it. */
static void rank_versions(struct item_change *change, const struct item_row *stored,
                          struct str listings, int64_t round)
{
    struct versions versions;
    struct str listed[MOST_VERSIONS];
    size_t known = gather(&versions, stored, listings, round);
    size_t count = 0;
    for (size_t i = 0; i < versions.count; i++) {
        const struct version *version = &versions.list[(known + i) % versions.count];
        buf_printf(&change->order, "%c[%" PRId64 ",%" PRId64 "]", i ? ',' : '[', version->digest,
                   version->values.ptr ? 0 : round);
        listed[count] = version->values;
        count += version->values.ptr != NULL;
    }
    buf_add_char(&change->order, ']');
    buf_truncate(&change->order, versions.count > 1 ? change->order.len : 0);
    if (count) {
        merge(&change->fields, listed, count);
    }
}

/* The values that the round before `round` left; absent if it did not have the item. */
static struct str values_before(const struct item_row *stored, int64_t round)
{
    if (stored->round < round) {
        return str_is(stored->change, "gone") ? STR_NONE : stored->fields;
    }
    struct str was = json_text_get(stored->state, "was");
    return was.ptr ? was : str_is(stored->change, "unchanged") ? stored->fields : stored->previous;
}

static struct str changed_at_before(const struct item_row *stored, int64_t round)
{
    struct str at = stored->round < round ? STR_NONE : json_text_get(stored->state, "was_at");
    return at.len > 2 ? (struct str){at.ptr + 1, at.len - 2} : stored->changed_at;
}

/* An item that is gone keeps its key, and has its last values in `previous`. */
static void conclude_gone(struct item_change *change, const struct item_news *news,
                          struct str before)
{
    struct item_row *row = &change->row;
    struct str name = {news->key_field.ptr + 1, news->key_field.len - 2};
    row->previous = before.ptr ? before : row->fields;
    buf_add_char(&change->fields, '{');
    json_text_put_member(&change->fields, name, first_value(&row->fields, 1, name));
    buf_add_char(&change->fields, '}');
    row->fields = buf_str(&change->fields);
    row->change = STR("gone");
    row->changed_at = news->at;
    row->unlisted_in = 0;
    difference_add_all(&change->differences, row->previous, STR_NONE, DIFFERENCE_OF_ALL);
}

/* Pages of different kinds give different fields, so a field that comes or goes is no change. */
static void conclude(struct item_change *change, struct str before)
{
    struct item_row *row = &change->row;
    difference_add_all(&change->differences, before, row->fields,
                       before.ptr ? DIFFERENCE_OF_COMMON : DIFFERENCE_OF_ALL);
    bool differs = change->differences.len > strlen("[");
    row->change = !before.ptr ? STR("new") : differs ? STR("changed") : STR("unchanged");
    row->previous = differs ? before : STR_NONE;
}

static void write_state(struct item_change *change, struct str before, struct str before_at)
{
    struct item_row *row = &change->row;
    struct buf *state = &change->state;
    bool is_unchanged = str_is(row->change, "unchanged");
    buf_add_char(state, '{');
    json_text_put(state, "order", change->order.len ? buf_str(&change->order) : STR_NONE);
    json_text_put(state, "was",
                  is_unchanged && !str_equal(before, row->fields) ? before : STR_NONE);
    json_text_put_string(state, "was_at", row->previous.ptr ? before_at : STR_NONE);
    buf_add_char(state, '}');
    row->state = state->len > strlen("{}") ? buf_str(state) : STR_NONE;
}

static void judge(struct item_change *change, const struct item_row *stored,
                  const struct item_news *news)
{
    struct item_row *row = &change->row;
    row->round = MAX(stored->round, news->round);
    struct str before = values_before(stored, row->round);
    struct str before_at = changed_at_before(stored, row->round);
    rank_versions(change, stored, news->listings, row->round);
    bool is_listed = change->fields.len > 0;
    row->fields = is_listed ? buf_str(&change->fields) : row->fields;
    row->unlisted_in = is_listed ? 0 : stored->unlisted_in ? stored->unlisted_in : row->round;
    row->first_seen_at = stored->fields.ptr ? stored->first_seen_at : news->at;
    if (!is_listed && (news->cause == ITEM_COMPLETE || str_is(stored->change, "gone"))) {
        conclude_gone(change, news, before);
    } else {
        bool was_same = stored->round < row->round || str_is(stored->change, "unchanged");
        before = news->cause == ITEM_REREAD && before.ptr && was_same ? row->fields : before;
        conclude(change, before);
        bool is_as_stored = stored->fields.ptr && str_equal(row->fields, stored->fields);
        row->changed_at = str_is(row->change, "unchanged") ? before_at
                          : is_as_stored                   ? stored->changed_at
                                                           : news->at;
    }
    write_state(change, before, before_at);
}

void item_change_judge(struct item_change *change, const struct item_row *stored,
                       const struct item_news *news)
{
    buf_truncate(&change->fields, 0);
    buf_truncate(&change->state, 0);
    buf_truncate(&change->order, 0);
    buf_truncate(&change->differences, 0);
    buf_add_char(&change->differences, '[');
    change->row = *stored;
    if (news->listings.len > strlen("[]") || (stored->fields.ptr && news->cause != ITEM_REREAD)) {
        judge(change, stored, news);
    } else {
        change->row.fields = STR_NONE;
    }
    buf_add_char(&change->differences, ']');
}

void item_change_clear(struct item_change *change)
{
    buf_clear(&change->fields);
    buf_clear(&change->state);
    buf_clear(&change->order);
    buf_clear(&change->differences);
}
