#include "cli/report/result_json.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/refresh/difference.h"

enum {
    LONGEST_IN_LINE = 200,
    LONGEST_IN_PAGE = 5000,
    LONGEST_TEXT = 200000,
    MOST_ITEMS = 200
};

static void add_cut(struct buf *out, struct str text, size_t most)
{
    if (text.len <= most) {
        json_text_string(out, text);
        return;
    }
    while (most && ((unsigned char)text.ptr[most] & 0xC0) == 0x80) {
        most--; /* back to the start of a UTF-8 character */
    }
    char *cut = mem_printf("%.*s…", STR_ARG(str_head(text, most)));
    json_text_string(out, str_of(cut));
    free(cut);
}

static void put_cut(struct buf *out, const char *key, struct str text, size_t most)
{
    if (text.ptr) {
        json_text_key(out, key);
        add_cut(out, text, most);
    }
}

/* Appends an element: null, a string's text, or the JSON of any other value. */
static void add_value(struct buf *out, struct str json, size_t most)
{
    struct buf text = {0};
    json_text_next(out);
    if (str_is(json, "null")) {
        buf_add(out, json);
    } else {
        add_cut(out, json_text_unquote(&text, json) ? buf_str(&text) : json, most);
    }
    buf_clear(&text);
}

/* Appends an object as [[name, value]...], which keeps its order in a browser. */
static void add_pairs(struct buf *out, struct str object, size_t most)
{
    struct str name;
    struct str value;
    buf_add_char(out, '[');
    while (json_text_member(&object, &name, &value)) {
        json_text_next(out);
        buf_printf(out, "[\"%.*s\"", STR_ARG(name));
        add_value(out, value, most);
        buf_add_char(out, ']');
    }
    buf_add_char(out, ']');
}

static void put_changes(struct buf *out, struct str differences, size_t most)
{
    struct str difference;
    struct str cell;
    json_text_key(out, "changes");
    buf_add_char(out, '[');
    while (json_text_element(&differences, &difference)) {
        json_text_next(out);
        buf_add_char(out, '[');
        while (json_text_element(&difference, &cell)) {
            add_value(out, cell, most);
        }
        buf_add_char(out, ']');
    }
    buf_add_char(out, ']');
}

static void put_summary(struct buf *out, int64_t number, const struct record *record, size_t most)
{
    static const enum record_key TEXTS[] = {RECORD_STATUS,       RECORD_TITLE,  RECORD_ERROR,
                                            RECORD_ERROR_DETAIL, RECORD_CHANGE, RECORD_FETCHED_AT,
                                            RECORD_FILE};
    json_text_put_int(out, "row", number);
    json_text_put_string(out, "url", record_get(record, RECORD_URL));
    json_text_put_int(out, "round", record_get_int(record, RECORD_ROUND));
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        put_cut(out, record_key_name(TEXTS[i]), record_get(record, TEXTS[i]), most);
    }
    json_text_key(out, "fields");
    add_pairs(out, record_get(record, RECORD_FIELDS), most);
    put_changes(out, record_get(record, RECORD_DIFFERENCES), most);
}

void result_json_put_line(struct buf *out, int64_t number, const struct record *record)
{
    put_summary(out, number, record, LONGEST_IN_LINE);
}

static void put_facts(struct buf *out, const struct record *record)
{
    json_text_key(out, "facts");
    buf_add_char(out, '[');
    for (enum record_key key = RECORD_METHOD; key < RECORD_FIRST_EXTRA; key++) {
        if (record_get(record, key).ptr) {
            json_text_next(out);
            buf_printf(out, "[\"%s\",", record_key_name(key));
            add_cut(out, record_get(record, key), LONGEST_IN_PAGE);
            buf_add_char(out, ']');
        }
    }
    buf_add_char(out, ']');
}

static void put_items(struct buf *out, struct str items)
{
    struct str item;
    int64_t count = 0;
    json_text_key(out, "items");
    buf_add_char(out, '[');
    while (json_text_element(&items, &item)) {
        if (++count <= MOST_ITEMS) {
            json_text_next(out);
            add_pairs(out, item, LONGEST_IN_LINE);
        }
    }
    buf_add_char(out, ']');
    json_text_put_int(out, "item_count", count);
}

void result_json_put_page(struct buf *out, int64_t number, const struct record *record)
{
    static const enum record_key TEXTS[] = {RECORD_MARKDOWN, RECORD_TEXT, RECORD_BODY};
    put_summary(out, number, record, LONGEST_IN_PAGE);
    put_facts(out, record);
    put_items(out, record_get(record, RECORD_ITEMS));
    json_text_key(out, "metadata");
    add_pairs(out, record_get(record, RECORD_METADATA), LONGEST_IN_PAGE);
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++) {
        put_cut(out, record_key_name(TEXTS[i]), record_get(record, TEXTS[i]), LONGEST_TEXT);
    }
}

void result_json_add_item_change(struct buf *out, struct str change, struct str fields,
                                 struct str previous)
{
    struct buf differences = {0};
    buf_add_char(&differences, '[');
    if (previous.ptr && str_is(change, "changed")) {
        difference_add_all(&differences, previous, fields, DIFFERENCE_OF_ALL);
    }
    buf_add_char(&differences, ']');
    json_text_next(out);
    buf_add_char(out, '{');
    json_text_put_string(out, "change", change);
    json_text_key(out, "fields");
    add_pairs(out, fields, LONGEST_IN_LINE);
    put_changes(out, buf_str(&differences), LONGEST_IN_LINE);
    buf_add_char(out, '}');
    buf_clear(&differences);
}
