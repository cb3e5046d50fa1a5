#include "common/core/base/json_text.h"

#include <jansson.h>

#include "common/core/base/text.h"

/* The characters that have a short escape, by its letter; and the reverse. */
static const char ESCAPED[256] = {
    ['"'] = '"', ['\\'] = '\\', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
static const char LETTERS[256] = {
    ['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};

static void add_escape(struct buf *out, unsigned char c)
{
    if (LETTERS[c]) {
        buf_add(out, (struct str){(char[]){'\\', LETTERS[c]}, 2});
    } else {
        buf_printf(out, "\\u%04x", c);
    }
}

void json_text_string(struct buf *out, struct str bytes)
{
    void (*add)(struct buf *, struct str) = text_is_utf8(bytes) ? buf_add : text_add_utf8;
    buf_reserve(out, bytes.len + 2);
    buf_add_char(out, '"');
    for (size_t len; (len = str_find_any(bytes, "\"\\\x7F", ' ')) < bytes.len;) {
        add(out, str_head(bytes, len));
        add_escape(out, (unsigned char)bytes.ptr[len]);
        bytes = str_skip(bytes, len + 1);
    }
    add(out, bytes);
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
    size_t plain = 0;
    while (key[plain] >= '_' && key[plain] <= 'z') {
        plain++;
    }
    if (!key[plain]) { /* as the program's own keys are, which then need no search for escapes */
        json_text_put_member(out, (struct str){key, plain}, STR_NONE);
        return;
    }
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

/* What a character does outside a string. The last two can end a value. */
enum role {
    FILLS,
    SPACES,
    QUOTES,
    OPENS,
    CLOSES,
    SEPARATES
};

static const unsigned char ROLES[256] = {
    [' '] = SPACES,  ['\t'] = SPACES, ['\n'] = SPACES,   ['\r'] = SPACES,
    ['\f'] = SPACES, ['"'] = QUOTES,  ['{'] = OPENS,     ['['] = OPENS,
    ['}'] = CLOSES,  [']'] = CLOSES,  [','] = SEPARATES, [':'] = SEPARATES};

static struct str skip_spaces(struct str json)
{
    while (json.len && ROLES[(unsigned char)json.ptr[0]] == SPACES) {
        json = str_skip(json, 1);
    }
    return json;
}

/* Skips the one character of punctuation before a value, and takes the value. */
static struct str take_value(struct str *rest)
{
    struct str json = skip_spaces(str_skip(skip_spaces(*rest), 1));
    size_t i = 0;
    size_t end = 0;
    for (size_t depth = 0; i < json.len; i++) {
        enum role role = ROLES[(unsigned char)json.ptr[i]];
        if (role == QUOTES) {
            i += string_length((struct str){json.ptr + i, json.len - i}) - 1;
        } else if (role == OPENS) {
            depth++;
        } else if (role >= CLOSES && depth == 0) {
            break;
        } else if (role == CLOSES) {
            depth--;
        }
        end = role == SPACES ? end : i + 1;
    }
    *rest = str_skip(json, i);
    return str_head(json, end);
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

/* Returns false, having appended a part, if the text has other escapes than the short ones. */
static bool add_unescaped(struct buf *out, struct str text)
{
    buf_reserve(out, text.len);
    for (size_t len; (len = str_find(text, '\\')) < text.len; text = str_skip(text, len + 2)) {
        if (len + 1 == text.len || !ESCAPED[(unsigned char)text.ptr[len + 1]]) {
            return false;
        }
        buf_add(out, str_head(text, len));
        buf_add_char(out, ESCAPED[(unsigned char)text.ptr[len + 1]]);
    }
    buf_add(out, text);
    return true;
}

/* jansson takes a call for each byte, which for a page's text is too slow. */
bool json_text_unquote(struct buf *out, struct str value)
{
    if (value.len < 2 || value.ptr[0] != '"' || value.ptr[value.len - 1] != '"') {
        return false;
    }
    size_t start = out->len;
    if (add_unescaped(out, str_head(str_skip(value, 1), value.len - 2))) {
        return true;
    }
    buf_truncate(out, start);
    json_t *string = json_loadb(value.ptr, value.len, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    bool valid = json_is_string(string);
    buf_add(out, (struct str){json_string_value(string), json_string_length(string)});
    json_decref(string);
    if (!valid && !start) {
        buf_clear(out); /* A caller need not clear what a failure has left empty. */
    }
    return valid;
}

struct str json_text_plain(struct str value)
{
    bool is_plain = value.len >= 2 && value.ptr[0] == '"' && value.ptr[value.len - 1] == '"' &&
                    str_find(value, '\\') == value.len;
    return is_plain ? (struct str){value.ptr + 1, value.len - 2} : STR_NONE;
}

char *json_text_dup(struct str value)
{
    struct buf text = {0};
    struct str plain = json_text_plain(value);
    return plain.ptr ? str_dup(plain) : json_text_unquote(&text, value) ? buf_take(&text) : NULL;
}

int64_t json_text_int(struct str value)
{
    int64_t number;
    return str_to_int(value, &number) ? number : 0;
}
