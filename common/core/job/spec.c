#include "common/core/job/spec.h"

#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/suggest.h"
#include "common/core/base/units.h"
#include "common/core/http/header.h"
#include "common/core/job/spec_body.h"
#include "common/core/url/url.h"

enum {
    LONGEST_JAR_NAME = 200
};

enum {
    MOST_PRIORITY = 1000000000,
    MOST_RETRIES = 100,
    MOST_HEADER_BYTES = 64 * 1024
};

bool spec_compact(struct str text, struct buf *out, struct error *err)
{
    if (text.len > SPEC_MAX_BYTES) {
        return error_set(err, "the job has %s, and the limit is %s",
                         units_size((int64_t)text.len).text, units_size(SPEC_MAX_BYTES).text);
    }
    /* jansson passes over one that follows a number or a word, and the text is what is kept. */
    size_t nul = str_find(text, '\0');
    if (nul < text.len) {
        return error_set(err, "not valid JSON: a NUL at byte %zu", nul + 1);
    }
    json_error_t fault;
    json_t *tree =
        json_loadb(text.ptr, text.len,
                   JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &fault);
    bool is_object = json_is_object(tree);
    if (!tree) {
        /* jansson quotes the text near the fault, which may be a credential. */
        char *quote = strstr(fault.text, " near '");
        return error_set(err, "not valid JSON: %.*s at byte %d",
                         quote ? (int)(quote - fault.text) : JSON_ERROR_TEXT_LENGTH, fault.text,
                         fault.position);
    }
    json_decref(tree);
    json_text_compact(out, is_object ? text : STR_NONE);
    return is_object || error_set(err, "a job must be a JSON object");
}

static bool read_string(char **string, struct str json, struct error *err)
{
    struct buf text = {0};
    if (!json_text_unquote(&text, json) || strlen(buf_text(&text)) != text.len) {
        buf_clear(&text);
        return error_set(err, "must be a string, with no NUL in it");
    }
    free(*string);
    *string = buf_take(&text);
    return true;
}

static bool read_bool(bool *value, struct str json, struct error *err)
{
    *value = str_is(json, "true");
    return *value || str_is(json, "false") || error_set(err, "must be true or false");
}

static bool read_int(int64_t *value, struct str json, int least, int most, struct error *err)
{
    /* Data frames write whole numbers so. */
    json = str_head(json, json.len - (str_ends(json, ".0") ? 2 : 0));
    return (str_to_int(json, value) && *value >= least && *value <= most) ||
           error_set(err, "must be a whole number from %d to %d", least, most);
}

static bool read_duration(int64_t *ms, struct str json, struct error *err)
{
    char *text = json_text_dup(json);
    bool ok = units_parse_duration(text ? str_of(text) : json, ms, err);
    free(text);
    return ok && (*ms > 0 || error_set(err, "must be longer than 0"));
}

static bool on_url(struct spec *spec, struct str json, struct error *err)
{
    return read_string(&spec->url, json, err);
}

static bool on_id(struct spec *spec, struct str json, struct error *err)
{
    if (!str_starts(json, "\"") && !str_starts(json, "-") && !ascii_is_digit(json.ptr[0])) {
        return error_set(err, "must be a string or a number");
    }
    spec->id = json;
    return true;
}

static bool on_meta(struct spec *spec, struct str json, struct error *err)
{
    (void)err;
    spec->meta = json;
    return true;
}

static bool on_priority(struct spec *spec, struct str json, struct error *err)
{
    return read_int(&spec->priority, json, -MOST_PRIORITY, MOST_PRIORITY, err);
}

static bool on_follow(struct spec *spec, struct str json, struct error *err)
{
    bool follow;
    bool ok = read_bool(&follow, json, err);
    spec->follow = follow;
    return ok;
}

static bool on_render(struct spec *spec, struct str json, struct error *err)
{
    static const char *const MODES[] = {"\"off\"", "\"auto\"", "\"always\""};
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        spec->render = str_is(json, MODES[i]) ? (int64_t)i : spec->render;
    }
    return spec->render != SPEC_UNSET || error_set(err, "must be \"off\", \"auto\" or \"always\"");
}

static bool on_force(struct spec *spec, struct str json, struct error *err)
{
    return read_bool(&spec->force, json, err);
}

static bool on_not_before(struct spec *spec, struct str json, struct error *err)
{
    char *text = NULL;
    bool ok =
        read_string(&text, json, err) && units_parse_time(str_of(text), &spec->not_before_ms, err);
    free(text);
    return ok;
}

static bool on_jar(struct spec *spec, struct str json, struct error *err)
{
    static const char ALLOWED[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:@";
    if (!read_string(&spec->jar, json, err)) {
        return false;
    }
    size_t len = strlen(spec->jar);
    return (len > 0 && len <= LONGEST_JAR_NAME && strspn(spec->jar, ALLOWED) == len) ||
           error_set(err, "must be 1 to %d letters, digits or any of . _ - : @", LONGEST_JAR_NAME);
}

static bool on_also(struct spec *spec, struct str json, struct error *err)
{
    bool ok = str_starts(json, "[");
    for (struct str rest = json, each; ok && json_text_element(&rest, &each);) {
        struct spec scratch = {0};
        ok = str_starts(each, "{");
        for (struct str key, value; ok && json_text_member(&each, &key, &value);) {
            ok = str_is(key, "meta") || (str_is(key, "id") && on_id(&scratch, value, err));
        }
    }
    spec->also = json;
    return ok || error_set(err, "must be an array of objects that have only \"id\" and \"meta\"");
}

static bool on_reply_to(struct spec *spec, struct str json, struct error *err)
{
    return read_string(&spec->reply_to, json, err);
}

static bool on_method(struct spec *spec, struct str json, struct error *err)
{
    static const char *const STANDARD[] = {"GET",   "HEAD",   "POST",   "PUT",
                                           "PATCH", "DELETE", "OPTIONS"};
    char *method = NULL;
    if (!read_string(&method, json, err) || !method || !header_is_token(str_of(method)) ||
        str_of(method).len > 32 || str_is_nocase(str_of(method), "CONNECT")) {
        free(method);
        return error_set(err, "must be one word, such as POST, with no blank or line break");
    }
    for (size_t i = 0; i < COUNT_OF(STANDARD); i++) {
        if (str_is_nocase(str_of(method), STANDARD[i])) {
            memcpy(method, STANDARD[i], strlen(STANDARD[i]) + 1);
        }
    }
    free(spec->method);
    spec->method = method;
    return true;
}

static bool on_header(struct spec *spec, struct str name, struct str json, struct error *err)
{
    struct buf value = {0};
    bool ok = spec_add_scalar(&value, json, err) && header_check(name, buf_str(&value), err);
    header_add(&spec->headers, name, buf_str(&value));
    buf_clear(&value);
    return ok && (spec->headers.len <= MOST_HEADER_BYTES || error_set(err, "longer than 64KB"));
}

static bool on_headers(struct spec *spec, struct str json, struct error *err)
{
    return spec_each_pair(spec, json, on_header, err);
}

static bool on_http_version(struct spec *spec, struct str json, struct error *err)
{
    char *text = json_text_dup(json);
    struct str version = text ? str_of(text) : json;
    spec->http = str_is(version, "1.0")                           ? SPEC_HTTP_1_0
                 : str_is(version, "1.1")                         ? SPEC_HTTP_1_1
                 : str_is(version, "2") || str_is(version, "2.0") ? SPEC_HTTP_2
                                                                  : SPEC_HTTP_ANY;
    free(text);
    return spec->http != SPEC_HTTP_ANY || error_set(err, "must be \"1.0\", \"1.1\" or \"2\"");
}

static bool is_authority(struct str json)
{
    char *host = json_text_dup(json);
    if (!host) {
        return false;
    }
    struct url url = {0};
    char *href = mem_printf("http://%s/", host); /* or blanks at its end would be trimmed */
    bool valid = !strpbrk(host, "/\\?#@") && url_parse(&url, str_of(href), NULL);
    url_clear(&url);
    free(href);
    free(host);
    return valid;
}

static bool on_hosts(struct spec *spec, struct str json, struct error *err)
{
    struct str rest = json;
    size_t count = 0;
    bool ok = str_starts(json, "[");
    for (struct str host; ok && json_text_element(&rest, &host);) {
        ok = ++count <= SPEC_MAX_HOSTS && is_authority(host);
    }
    if (!ok || count == 0) {
        return error_set(err, "must be an array of 1 to %d \"host:port\"", SPEC_MAX_HOSTS);
    }
    spec->hosts = json;
    spec->host_count = count;
    return true;
}

static bool on_retries(struct spec *spec, struct str json, struct error *err)
{
    return read_int(&spec->retries, json, 0, MOST_RETRIES, err);
}

static bool on_connect_timeout(struct spec *spec, struct str json, struct error *err)
{
    return read_duration(&spec->connect_timeout_ms, json, err);
}

static bool on_send_timeout(struct spec *spec, struct str json, struct error *err)
{
    return read_duration(&spec->send_timeout_ms, json, err);
}

static bool on_timeout(struct spec *spec, struct str json, struct error *err)
{
    return read_duration(&spec->timeout_ms, json, err);
}

static const struct {
    const char *name;
    bool (*read)(struct spec *spec, struct str json, struct error *err);
} KEYS[] = {
    {"url", on_url},
    {"id", on_id},
    {"meta", on_meta},
    {"also", on_also},
    {"jar", on_jar},
    {"priority", on_priority},
    {"follow", on_follow},
    {"render", on_render},
    {"force", on_force},
    {"not_before", on_not_before},
    {"reply_to", on_reply_to},
    {"method", on_method},
    {"headers", on_headers},
    {"body", spec_body_text},
    {"body_base64", spec_body_base64},
    {"json", spec_body_json},
    {"form", spec_body_form},
    {"multipart", spec_body_multipart},
    {"http_version", on_http_version},
    {"hosts", on_hosts},
    {"retries", on_retries},
    {"connect_timeout", on_connect_timeout},
    {"send_timeout", on_send_timeout},
    {"timeout", on_timeout},
};

static bool read_member(struct spec *spec, struct str key, struct str json, struct error *err)
{
    const char *names[COUNT_OF(KEYS)];
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        names[i] = KEYS[i].name;
        if (str_is(key, names[i])) {
            return str_is(json, "null") || KEYS[i].read(spec, json, err) ||
                   error_wrap(err, "\"%s\"", names[i]);
        }
    }
    return suggest_error(err, "key", key, names, COUNT_OF(names));
}

bool spec_read(struct spec *spec, struct str json, struct error *err)
{
    *spec = (struct spec){
        .follow = SPEC_UNSET,
        .render = SPEC_UNSET,
        .retries = SPEC_UNSET,
        .connect_timeout_ms = SPEC_UNSET,
        .send_timeout_ms = SPEC_UNSET,
        .timeout_ms = SPEC_UNSET,
    };
    bool ok = true;
    struct error later;
    struct str rest = json;
    for (struct str key, value; json_text_member(&rest, &key, &value);) {
        if (ok || str_is(key, "url") || str_is(key, "id") || str_is(key, "meta") ||
            str_is(key, "reply_to")) {
            ok &= read_member(spec, key, value, ok ? err : &later);
        }
    }
    if (ok && json.ptr && !spec->url) {
        return error_set(err, "\"url\" is missing");
    }
    if (ok && spec->has_body && strcmp(spec_method(spec), "HEAD") == 0) {
        return error_set(err, "a HEAD request cannot have a body");
    }
    return ok;
}

void spec_clear(struct spec *spec)
{
    free(spec->url);
    free(spec->method);
    free(spec->reply_to);
    free(spec->jar);
    free(spec->body_type);
    buf_clear(&spec->headers);
    buf_clear(&spec->body);
    *spec = (struct spec){0};
}

void spec_write_changed(struct str json, json_t *changes, struct buf *out)
{
    const char *name;
    json_t *change;
    buf_add_char(out, '{');
    json_object_foreach (changes, name, change) {
        char *text = mem_check(json_dumps(change, JSON_COMPACT | JSON_ENCODE_ANY));
        json_text_put(out, name, str_of(text));
        free(text);
    }
    for (struct str key, value; json_text_member(&json, &key, &value);) {
        if (!json_object_getn(changes, key.ptr, key.len)) {
            json_text_put_member(out, key, value);
        }
    }
    buf_add_char(out, '}');
    json_decref(changes);
}

const char *spec_method(const struct spec *spec)
{
    return spec->method ? spec->method : spec->has_body ? "POST" : "GET";
}

char *spec_host(const struct spec *spec, int64_t index)
{
    struct str rest = spec->hosts;
    struct str host = STR_NONE;
    for (size_t i = 0; i <= (size_t)index % spec->host_count; i++) {
        json_text_element(&rest, &host);
    }
    return json_text_dup(host);
}

uint64_t spec_id_digest(struct str id)
{
    struct buf text = {0};
    if (!json_text_unquote(&text, id)) {
        buf_add(&text, id);
    }
    uint64_t digest = XXH3_64bits(text.ptr, text.len);
    buf_clear(&text);
    return digest;
}
