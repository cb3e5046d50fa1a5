#include "common/core/refresh/item.h"

#include <inttypes.h>
#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/refresh/difference.h"

void item_keys_add(struct buf *keys, const char *field, int64_t count)
{
    buf_truncate(keys, keys->len ? keys->len - 1 : 0);
    buf_add_text(keys, keys->len ? ",[" : "[[");
    if (field) {
        json_text_string(keys, str_of(field));
    }
    buf_printf(keys, "%s,%" PRId64 "]]", field ? "" : "null", count);
}

struct str item_keys_first(struct str keys)
{
    for (struct str run, field; json_text_element(&keys, &run);) {
        if (json_text_element(&run, &field) && str_starts(field, "\"")) {
            return field;
        }
    }
    return STR_NONE;
}

bool item_next(struct item_walk *walk)
{
    for (struct str run, count; !walk->left && json_text_element(&walk->keys, &run);) {
        json_text_element(&run, &walk->field);
        walk->left = json_text_element(&run, &count) ? json_text_int(count) : 0;
    }
    if (!json_text_element(&walk->items, &walk->item)) {
        return false;
    }
    walk->key = STR_NONE;
    if (walk->left && str_starts(walk->field, "\"")) {
        struct str key =
            difference_member(walk->item, (struct str){walk->field.ptr + 1, walk->field.len - 2});
        walk->key =
            str_is(key, "null") || str_is(key, "\"\"") || str_is(key, "[]") ? STR_NONE : key;
    }
    walk->left -= walk->left > 0;
    return true;
}

struct str item_unkeyed(const struct record *record, struct str keys, struct buf *scratch)
{
    struct item_walk walk = {.items = record_get(record, RECORD_ITEMS), .keys = keys};
    if (!keys.ptr) {
        return walk.items;
    }
    buf_truncate(scratch, 0);
    while (item_next(&walk)) {
        if (!walk.key.ptr) {
            buf_add_char(scratch, scratch->len ? ',' : '[');
            buf_add(scratch, walk.item);
        }
    }
    buf_add_text(scratch, scratch->len ? "]" : "");
    return scratch->len ? buf_str(scratch) : STR_NONE;
}

bool item_is_all_of(const struct record *record, struct str keys)
{
    int64_t others =
        RECORD_BIT(RECORD_FIELDS) | RECORD_BIT(RECORD_TEXT) | RECORD_BIT(RECORD_MARKDOWN);
    struct buf scratch = {0};
    bool is_all =
        keys.ptr && !(record->present & others) && !item_unkeyed(record, keys, &scratch).ptr;
    buf_clear(&scratch);
    return is_all;
}

static uint64_t digest(struct str text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text.ptr, text.len, seed);
}

int64_t item_id(const struct item_walk *walk, struct str host)
{
    struct buf text = {0};
    bool is_text = json_text_unquote(&text, walk->key);
    uint64_t id =
        digest(is_text ? buf_str(&text) : walk->key, digest(walk->field, digest(host, 0)));
    buf_clear(&text);
    return (int64_t)(id >> 1);
}

int64_t item_page_id(const struct record *record)
{
    return (int64_t)(digest(record_get(record, RECORD_URL), (uint64_t)record->row) >> 1);
}
