#include "common/core/job/record.h"

#include "common/core/base/json_text.h"
#include "common/core/base/text.h"

enum {
    USUAL_ADDED_BYTES = 160 /* that a copy gets when it is judged */
};

static const struct {
    const char *name;
    enum record_type type;
} KEYS[RECORD_CELL_COUNT] = {
    [RECORD_URL] = {"url", RECORD_TYPE_TEXT},
    [RECORD_METHOD] = {"method", RECORD_TYPE_TEXT},
    [RECORD_OUTCOME] = {"outcome", RECORD_TYPE_TEXT},
    [RECORD_STATUS] = {"status", RECORD_TYPE_INT},
    [RECORD_TITLE] = {"title", RECORD_TYPE_TEXT},
    [RECORD_CONTENT_TYPE] = {"content_type", RECORD_TYPE_TEXT},
    [RECORD_BYTES] = {"bytes", RECORD_TYPE_INT},
    [RECORD_TRUNCATED] = {"truncated", RECORD_TYPE_BOOL},
    [RECORD_LOCATION] = {"location", RECORD_TYPE_TEXT},
    [RECORD_ROUND] = {"round", RECORD_TYPE_INT},
    [RECORD_DEPTH] = {"depth", RECORD_TYPE_INT},
    [RECORD_PARENT] = {"parent", RECORD_TYPE_TEXT},
    [RECORD_FETCHED_AT] = {"fetched_at", RECORD_TYPE_TEXT},
    [RECORD_ELAPSED_MS] = {"elapsed_ms", RECORD_TYPE_INT},
    [RECORD_ATTEMPTS] = {"attempts", RECORD_TYPE_INT},
    [RECORD_ERROR] = {"error", RECORD_TYPE_TEXT},
    [RECORD_ERROR_DETAIL] = {"error_detail", RECORD_TYPE_TEXT},
    [RECORD_ID] = {"id", RECORD_TYPE_JSON},
    [RECORD_META] = {"meta", RECORD_TYPE_JSON},
    [RECORD_CHANGE] = {"change", RECORD_TYPE_TEXT},
    [RECORD_FIRST_SEEN_AT] = {"first_seen_at", RECORD_TYPE_TEXT},
    [RECORD_CHANGED_AT] = {"changed_at", RECORD_TYPE_TEXT},
    [RECORD_DUPLICATE_OF] = {"duplicate_of", RECORD_TYPE_TEXT},
    [RECORD_RENDERED] = {"rendered", RECORD_TYPE_BOOL},
    [RECORD_FILE] = {"file", RECORD_TYPE_TEXT},
    [RECORD_SHA256] = {"sha256", RECORD_TYPE_TEXT},
    [RECORD_LINKS] = {"links", RECORD_TYPE_JSON},
    [RECORD_HEADERS] = {"headers", RECORD_TYPE_JSON},
    [RECORD_BODY] = {"body", RECORD_TYPE_TEXT},
    [RECORD_BODY_BASE64] = {"body_base64", RECORD_TYPE_TEXT},
    [RECORD_TIMELINE] = {"timeline", RECORD_TYPE_JSON},
    [RECORD_METADATA] = {"metadata", RECORD_TYPE_JSON},
    [RECORD_TEXT] = {"text", RECORD_TYPE_TEXT},
    [RECORD_MARKDOWN] = {"markdown", RECORD_TYPE_TEXT},
    [RECORD_FIELDS] = {"fields", RECORD_TYPE_JSON},
    [RECORD_ITEMS] = {"items", RECORD_TYPE_JSON},
    [RECORD_PREVIOUS] = {"previous", RECORD_TYPE_JSON},
    [RECORD_REFRESH_STATE] = {"refresh_state", RECORD_TYPE_JSON},
    [RECORD_DIFFERENCES] = {"differences", RECORD_TYPE_JSON},
    [RECORD_LASTMODS] = {"lastmods", RECORD_TYPE_JSON},
    [RECORD_BODY_DIGEST] = {"body_digest", RECORD_TYPE_INT},
    [RECORD_TEXT_DIGEST] = {"text_digest", RECORD_TYPE_INT},
    [RECORD_UNINDEXED] = {"unindexed", RECORD_TYPE_TEXT},
    [RECORD_LINK_NOTES] = {"link_notes", RECORD_TYPE_JSON},
};

int64_t record_kept_bits(int64_t stored)
{
    return (stored & (RECORD_BIT(RECORD_KEY_COUNT - RECORD_FIRST_EXTRA) - 1)) << RECORD_FIRST_EXTRA;
}

const char *record_key_name(enum record_key key)
{
    return KEYS[key].name;
}

enum record_type record_key_type(enum record_key key)
{
    return KEYS[key].type;
}

bool record_key_find(struct str name, enum record_key *key)
{
    for (*key = 0; name.len && *key < RECORD_CELL_COUNT; ++*key) {
        if (KEYS[*key].name[0] == name.ptr[0] && str_is(name, KEYS[*key].name)) {
            return true;
        }
    }
    return false;
}

void record_clear(struct record *record)
{
    buf_clear(&record->values);
    record_reset(record);
}

void record_copy(struct record *to, const struct record *from)
{
    struct buf values = to->values;
    buf_truncate(&values, 0);
    buf_reserve(&values, from->values.len + USUAL_ADDED_BYTES);
    buf_add(&values, buf_str(&from->values));
    *to = *from;
    to->values = values;
}

void record_reset(struct record *record)
{
    record->present = record->kept = 0;
    record->row = 0;
    buf_truncate(&record->values, 0);
}

/* Makes what was appended to the values since `at` the key's value. */
static void close_cell(struct record *record, enum record_key key, size_t at)
{
    record->cells[key] = (struct record_cell){at, record->values.len - at};
    record->present |= RECORD_BIT(key);
    buf_add_char(&record->values, '\0');
}

void record_set(struct record *record, enum record_key key, struct str value)
{
    size_t at = record->values.len;
    if (!value.ptr) {
        record->present &= ~RECORD_BIT(key);
        return;
    }
    /* PostgreSQL's text cannot hold a NUL. */
    while (value.ptr) {
        text_add_utf8(&record->values, str_cut(&value, '\0'));
        buf_add(&record->values, value.ptr ? STR("\xEF\xBF\xBD") : STR_NONE);
    }
    close_cell(record, key, at);
}

void record_set_text(struct record *record, enum record_key key, const char *text)
{
    record_set(record, key, str_of(text));
}

void record_set_int(struct record *record, enum record_key key, int64_t value)
{
    size_t at = record->values.len;
    buf_add_int(&record->values, value);
    close_cell(record, key, at);
}

void record_set_bool(struct record *record, enum record_key key, bool value)
{
    record_set_text(record, key, value ? "true" : "false");
}

struct str record_get(const struct record *record, enum record_key key)
{
    if (!(record->present & RECORD_BIT(key))) {
        return STR_NONE;
    }
    return (struct str){record->values.ptr + record->cells[key].at, record->cells[key].len};
}

int64_t record_get_int(const struct record *record, enum record_key key)
{
    return json_text_int(record_get(record, key));
}

bool record_may_be_reused(const struct record *record)
{
    return record_get_int(record, RECORD_STATUS) == 200 && !record_get(record, RECORD_ERROR).ptr &&
           !str_contains_nocase(record_get(record, RECORD_HEADERS), "no-store");
}

void record_write_value(const struct record *record, enum record_key key, struct buf *out)
{
    struct str value = record_get(record, key);
    if (value.ptr && KEYS[key].type == RECORD_TYPE_TEXT) {
        json_text_string(out, value);
    } else {
        buf_add(out, value.ptr ? value : STR("null"));
    }
}

static void write_keys(const struct record *record, int64_t keys, struct buf *out)
{
    buf_add_char(out, '{');
    for (enum record_key key = 0; key < RECORD_CELL_COUNT; key++) {
        if (keys & RECORD_BIT(key)) {
            json_text_key(out, KEYS[key].name);
            record_write_value(record, key, out);
        }
    }
    buf_add_char(out, '}');
}

void record_write(const struct record *record, struct buf *out)
{
    int64_t shown = (RECORD_BIT(RECORD_FIRST_EXTRA) - 1) | record->kept | record->present;
    write_keys(record, shown & (RECORD_BIT(RECORD_KEY_COUNT) - 1), out);
}

void record_write_sparse(const struct record *record, struct buf *out)
{
    write_keys(record, record->present, out);
}

static void read_text(struct record *record, enum record_key key, struct str json)
{
    struct buf text = {0};
    struct str plain = json_text_plain(json);
    if (plain.ptr) {
        record_set(record, key, plain);
    } else if (json_text_unquote(&text, json)) {
        record_set(record, key, buf_str(&text));
    }
    buf_clear(&text);
}

void record_read(struct record *record, struct str json)
{
    enum record_key key;
    buf_reserve(&record->values, json.len);
    for (struct str name, value; json_text_member(&json, &name, &value);) {
        if (!record_key_find(name, &key) || str_is(value, "null")) {
            continue;
        }
        if (KEYS[key].type == RECORD_TYPE_TEXT) {
            read_text(record, key, value);
        } else {
            record_set(record, key, value);
        }
    }
}
