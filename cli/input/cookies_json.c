#include "cli/input/cookies_json.h"

#include <jansson.h>

#include "cli/input/user_text.h"
#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"

enum field {
    DOMAIN,
    PATH,
    NAME,
    VALUE,
    EXPIRY,
    FIELD_COUNT
};

/* Returns a string's text, kept in `room`, or any other value as it is written; absent for null. */
static struct str text_of(struct str object, const char *key, struct buf *room)
{
    struct str json = json_text_get(object, key);
    if (!json.ptr || str_is(json, "null")) {
        return STR_NONE;
    }
    return json_text_unquote(room, json) ? buf_str(room) : json;
}

static bool is_set(struct str object, const char *key)
{
    struct str json = json_text_get(object, key);
    return str_is(json, "true") || str_is(json, "1") || str_is_nocase(json, "\"true\"");
}

static struct str expiry_of(struct str object, struct buf *room)
{
    static const char *const KEYS[] = {"expirationDate", "expires", "expiry"};
    struct str expiry = STR_NONE;
    for (size_t i = 0; !expiry.ptr && i < COUNT_OF(KEYS); i++) {
        expiry = text_of(object, KEYS[i], room);
    }
    return is_set(object, "session") ? STR_NONE : expiry;
}

static const char *read_cookie(struct str object, struct cookie_import *import)
{
    struct buf room[FIELD_COUNT] = {0};
    struct imported_cookie cookie = {
        .domain = text_of(object, "domain", &room[DOMAIN]),
        .path = text_of(object, "path", &room[PATH]),
        .name = text_of(object, "name", &room[NAME]),
        .value = text_of(object, "value", &room[VALUE]),
        .expiry = expiry_of(object, &room[EXPIRY]),
        .is_secure = is_set(object, "secure"),
        .is_http_only = is_set(object, "httpOnly"),
    };
    /* Extensions say whether a cookie is for its host alone. Other tools show it by a dot. */
    struct str host_only = json_text_get(object, "hostOnly");
    cookie.for_subdomains = str_is(host_only, "false") ||
                            (str_starts(cookie.domain, ".") && !is_set(object, "hostOnly"));
    const char *fault = cookie.name.ptr && cookie.value.ptr
                            ? cookie_import_add(import, &cookie)
                            : "a cookie is an object with \"domain\", \"name\" and \"value\"";
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        buf_clear(&room[i]);
    }
    return fault;
}

/* jansson's own message quotes the text near the fault, which may be a cookie's value. */
static bool check_json(struct str text, struct error *err)
{
    json_error_t fault;
    json_t *document =
        json_loadb(text.ptr, text.len, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &fault);
    bool valid = document != NULL;
    json_decref(document);
    return valid || error_set(err, "line %d, column %d: not valid JSON; export the cookies again",
                              fault.line, fault.column);
}

bool cookies_json_read(struct str text, struct cookie_import *import, struct error *err)
{
    if (!check_json(text, err)) {
        return false;
    }
    struct str document = str_trim(text);
    struct str rest = str_starts(document, "{") ? json_text_get(document, "cookies") : document;
    if (!str_starts(rest, "[")) {
        return error_set(
            err,
            "the JSON is neither an array of cookies nor an object with one under \"cookies\"");
    }
    struct str element;
    for (size_t number = 1; json_text_element(&rest, &element); number++) {
        const char *fault = read_cookie(str_starts(element, "{") ? element : STR("{}"), import);
        if (fault) {
            struct str before = str_head(text, (size_t)(element.ptr - text.ptr));
            return error_set(err, "line %zu, cookie %zu: %s", user_text_last_line(before), number,
                             fault);
        }
    }
    return true;
}
