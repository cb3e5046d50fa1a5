#include "common/core/base/json_text.h"

#include <jansson.h>

#include "common/core/base/text.h"

static void add_escape(struct buf *out, unsigned char c)
{
    const char *plain = "\"\\\n\r\t";
    const char *found = c ? strchr(plain, c) : NULL;
    if (found) {
        buf_add_char(out, '\\');
        buf_add_char(out, "\"\\nrt"[found - plain]);
    } else {
        buf_printf(out, "\\u%04x", c);
    }
}

static bool is_plain_ascii(struct str bytes)
{
    bool is_plain = true;
    for (size_t i = 0; i < bytes.len; i++) {
        unsigned char c = (unsigned char)bytes.ptr[i];
        is_plain &= (c >= 0x20) & (c < 0x7F) & (c != '"') & (c != '\\');
    }
    return is_plain;
}

void json_text_string(struct buf *out, struct str bytes)
{
    if (bytes.len && is_plain_ascii(bytes)) {
        char *room = buf_reserve(out, bytes.len + 2);
        room[0] = room[bytes.len + 1] = '"';
        memcpy(room + 1, bytes.ptr, bytes.len);
        buf_commit(out, bytes.len + 2);
        return;
    }
    buf_add_char(out, '"');
    for (size_t i = 0; i < bytes.len;) {
        unsigned char c = (unsigned char)bytes.ptr[i];
        if (c < 0x20 || c == '"' || c == '\\' || c == 0x7F) {
            text_add_utf8(out, str_head(bytes, i));
            add_escape(out, c);
            bytes = str_skip(bytes, i + 1);
            i = 0;
        } else {
            i++;
        }
    }
    text_add_utf8(out, bytes);
    buf_add_char(out, '"');
}

void json_text_next(struct buf *out)
{
    if (out->len && out->ptr[out->len - 1] != '{' && out->ptr[out->len - 1] != '[') {
        buf_add_char(out, ',');
    }
}

void json_text_reopen(struct buf *out, struct str array)
{
    buf_add(out, array.len ? str_head(array, array.len - 1) : STR("["));
    json_text_next(out);
}

void json_text_key(struct buf *out, const char *key)
{
    json_text_next(out);
    json_text_string(out, str_of(key));
    buf_add_char(out, ':');
}

void json_text_put(struct buf *out, const char *key, struct str json)
{
    if (json.ptr) {
        json_text_key(out, key);
        buf_add(out, json);
    }
}

void json_text_put_member(struct buf *out, struct str key, struct str json)
{
    json_text_next(out);
    buf_add_char(out, '"');
    buf_add(out, key);
    buf_add(out, STR("\":"));
    buf_add(out, json);
}

void json_text_put_string(struct buf *out, const char *key, struct str bytes)
{
    if (bytes.ptr) {
        json_text_key(out, key);
        json_text_string(out, bytes);
    }
}

void json_text_put_int(struct buf *out, const char *key, int64_t value)
{
    json_text_key(out, key);
    buf_add_int(out, value);
}

void json_text_put_if_true(struct buf *out, const char *key, bool value)
{
    json_text_put(out, key, value ? STR("true") : STR_NONE);
}

/* The length of the string that `json` starts with, quotes included. */
static size_t string_length(struct str json)
{
    for (size_t i = 1; (i += str_find(str_skip(json, i), '"')) < json.len; i++) {
        size_t slashes = 0;
        while (json.ptr[i - 1 - slashes] == '\\') {
            slashes++;
        }
        if (slashes % 2 == 0) {
            return i + 1;
        }
    }
    return json.len;
}

void json_text_compact(struct buf *out, struct str json)
{
    while (json.len) {
        size_t len = json.ptr[0] == '"' ? string_length(json) : 1;
        if (!ascii_is_space(json.ptr[0])) {
            buf_add(out, str_head(json, len));
        }
        json = str_skip(json, len);
    }
}

/* Skips the one character of punctuation before a value, and takes the value. */
static struct str take_value(struct str *rest)
{
    struct str json = str_skip(str_trim(*rest), 1);
    size_t i = 0;
    for (size_t depth = 0; i < json.len;) {
        char c = json.ptr[i];
        bool closes = c == '}' || c == ']';
        if (depth == 0 && (closes || c == ',' || c == ':')) {
            break;
        }
        depth = depth + (c == '{' || c == '[') - closes;
        i += c == '"' ? string_length(str_skip(json, i)) : 1;
    }
    *rest = str_skip(json, i);
    return str_trim(str_head(json, i));
}

bool json_text_element(struct str *rest, struct str *value)
{
    *value = take_value(rest);
    return value->len > 0;
}

bool json_text_member(struct str *rest, struct str *key, struct str *value)
{
    struct str quoted = take_value(rest);
    if (quoted.len < 2 || !str_starts(*rest, ":")) {
        return false;
    }
    *key = str_head(str_skip(quoted, 1), quoted.len - 2);
    return json_text_element(rest, value);
}

struct str json_text_get(struct str object, const char *key)
{
    for (struct str name, value; json_text_member(&object, &name, &value);) {
        if (str_is(name, key)) {
            return value;
        }
    }
    return STR_NONE;
}

bool json_text_unquote(struct buf *out, struct str value)
{
    if (value.len < 2 || value.ptr[0] != '"' || value.ptr[value.len - 1] != '"') {
        return false;
    }
    if (str_find(value, '\\') == value.len) {
        buf_add(out, str_head(str_skip(value, 1), value.len - 2));
        return true;
    }
    json_t *string = json_loadb(value.ptr, value.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    bool valid = json_is_string(string);
    buf_add(out, (struct str){json_string_value(string), json_string_length(string)});
    json_decref(string);
    return valid;
}

char *json_text_dup(struct str value)
{
    struct buf text = {0};
    return json_text_unquote(&text, value) ? buf_take(&text) : NULL;
}

int64_t json_text_int(struct str value)
{
    int64_t number;
    return str_to_int(value, &number) ? number : 0;
}
