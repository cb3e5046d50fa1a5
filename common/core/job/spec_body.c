#include "common/core/job/spec_body.h"

#include <inttypes.h>
#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/suggest.h"
#include "common/core/base/text.h"
#include "common/core/http/header.h"
#include "common/core/url/url.h"

#define MULTIPART "multipart/form-data; boundary="

/* Repeats multiply a long name, so the size of a job does not bound what is made from it. */
enum {
    MOST_BUILT_BYTES = 4 * SPEC_MAX_BYTES
};

bool spec_add_scalar(struct buf *out, struct str json, struct error *err)
{
    if (str_starts(json, "{") || str_starts(json, "[") || str_is(json, "null")) {
        return error_set(err, "a value must be a string, a number or a boolean");
    }
    if (!json_text_unquote(out, json)) {
        buf_add(out, json);
    }
    return true;
}

static bool give_pair(struct spec *spec, struct str quoted, struct str json, spec_pair_fn *on_pair,
                      struct error *err)
{
    struct buf name = {0};
    bool ok = json_text_unquote(&name, quoted) || error_set(err, "a name must be a string");
    if (!str_starts(json, "[")) {
        ok = ok && on_pair(spec, buf_str(&name), json, err);
        json = STR_NONE;
    }
    for (struct str value; ok && json_text_element(&json, &value);) {
        ok = on_pair(spec, buf_str(&name), value, err) &&
             (spec->body.len + spec->headers.len <= MOST_BUILT_BYTES ||
              error_set(err, "its repeats make the request larger than 4MB"));
    }
    buf_clear(&name);
    return ok;
}

bool spec_each_pair(struct spec *spec, struct str json, spec_pair_fn *on_pair, struct error *err)
{
    bool is_object = str_starts(json, "{");
    bool well_formed = is_object || str_starts(json, "[");
    struct str name;
    struct str value;
    while (is_object && json_text_member(&json, &name, &value)) {
        if (!give_pair(spec, (struct str){name.ptr - 1, name.len + 2}, value, on_pair, err)) {
            return false;
        }
    }
    for (struct str pair; !is_object && well_formed && json_text_element(&json, &pair);) {
        well_formed = str_starts(pair, "[") && json_text_element(&pair, &name) &&
                      json_text_element(&pair, &value) && str_is(pair, "]");
        if (well_formed && !give_pair(spec, name, value, on_pair, err)) {
            return false;
        }
    }
    return well_formed || error_set(err, "must be an object, or an array of [name, value]");
}

static bool begin(struct spec *spec, const char *type, struct error *err)
{
    if (spec->has_body) {
        return error_set(err, "only one of body, body_base64, json, form and multipart is allowed");
    }
    spec->has_body = true;
    spec->body_type = mem_strdup(type);
    return true;
}

bool spec_body_text(struct spec *spec, struct str json, struct error *err)
{
    return begin(spec, NULL, err) &&
           (json_text_unquote(&spec->body, json) ||
            error_set(err, "must be a string; the key \"json\" sends other values"));
}

static bool add_from_base64(struct buf *out, struct str json, struct error *err)
{
    struct buf encoded = {0};
    bool ok = json_text_unquote(&encoded, json) && text_add_from_base64(out, buf_str(&encoded));
    buf_clear(&encoded);
    return ok || error_set(err, "must be a string of base64, with its padding");
}

bool spec_body_base64(struct spec *spec, struct str json, struct error *err)
{
    return begin(spec, NULL, err) && add_from_base64(&spec->body, json, err);
}

bool spec_body_json(struct spec *spec, struct str json, struct error *err)
{
    buf_add(&spec->body, json);
    return begin(spec, "application/json", err);
}

static bool on_form_pair(struct spec *spec, struct str name, struct str json, struct error *err)
{
    struct buf value = {0};
    bool ok = spec_add_scalar(&value, json, err);
    buf_add_text(&spec->body, spec->body.len ? "&" : "");
    url_add_form_encoded(&spec->body, name);
    buf_add_char(&spec->body, '=');
    url_add_form_encoded(&spec->body, buf_str(&value));
    buf_clear(&value);
    return ok;
}

bool spec_body_form(struct spec *spec, struct str json, struct error *err)
{
    return begin(spec, "application/x-www-form-urlencoded", err) &&
           spec_each_pair(spec, json, on_form_pair, err);
}

/* Escaped as browsers do. */
static void add_parameter(struct buf *out, const char *key, struct str value)
{
    buf_printf(out, "; %s=\"", key);
    for (size_t i = 0; i < value.len; i++) {
        if (strchr("\"\r\n", value.ptr[i])) {
            buf_printf(out, "%%%02X", value.ptr[i]);
        } else {
            buf_add_char(out, value.ptr[i]);
        }
    }
    buf_add_char(out, '"');
}

enum {
    PART_NAME,
    PART_FILENAME,
    PART_TYPE,
    PART_CONTENT,
    PART_VALUE,
    PART_BASE64,
    PART_KEYS
};

static bool read_part(struct str json, struct str values[PART_KEYS], struct error *err)
{
    static const char *const KEYS[PART_KEYS] = {"name",    "filename", "content_type",
                                                "content", "value",    "content_base64"};
    for (struct str key, value; json_text_member(&json, &key, &value);) {
        size_t i = 0;
        while (i < PART_KEYS && !str_is(key, KEYS[i])) {
            i++;
        }
        if (i == PART_KEYS) {
            return suggest_error(err, "key of a part", key, KEYS, PART_KEYS);
        }
        if (i < PART_CONTENT && !str_starts(value, "\"")) {
            return error_set(err, "a part's %s must be a string", KEYS[i]);
        }
        values[i == PART_VALUE ? PART_CONTENT : i] = value;
    }
    return !values[PART_CONTENT].ptr != !values[PART_BASE64].ptr ||
           error_set(err, "a part needs either content or content_base64");
}

static bool on_part(struct spec *spec, struct str name, struct str json, struct error *err)
{
    struct str values[PART_KEYS] = {0};
    if (!str_starts(json, "{")) {
        values[PART_CONTENT] = json;
    } else if (!read_part(json, values, err)) {
        return false;
    }
    struct buf *out = &spec->body;
    char *filename = json_text_dup(values[PART_FILENAME]);
    char *type = json_text_dup(values[PART_TYPE]);
    buf_printf(out, "--%s\r\nContent-Disposition: form-data", spec->body_type + strlen(MULTIPART));
    add_parameter(out, "name", name);
    if (filename) {
        add_parameter(out, "filename", str_of(filename));
    }
    if (filename || type) {
        buf_printf(out, "\r\nContent-Type: %s", type ? type : "application/octet-stream");
    }
    buf_add_text(out, "\r\n\r\n");
    bool ok = header_check(STR("content_type"), str_of(type), err) &&
              (values[PART_BASE64].ptr ? add_from_base64(out, values[PART_BASE64], err)
                                       : spec_add_scalar(out, values[PART_CONTENT], err));
    buf_add_text(out, "\r\n");
    free(filename);
    free(type);
    return ok;
}

static bool each_named_part(struct spec *spec, struct str json, struct error *err)
{
    for (struct str part; json_text_element(&json, &part);) {
        struct str name = str_starts(part, "{") ? json_text_get(part, "name") : STR_NONE;
        if (!name.ptr) {
            return error_set(err, "each part needs a name");
        }
        if (!give_pair(spec, name, part, on_part, err)) {
            return false;
        }
    }
    return true;
}

bool spec_body_multipart(struct spec *spec, struct str json, struct error *err)
{
    /* No content holds its own hash, and a retry sends the same bytes. */
    XXH128_hash_t hash = XXH3_128bits(json.ptr, json.len);
    char *type = mem_printf(MULTIPART "trawl%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    bool ok = begin(spec, type, err) &&
              (str_starts(json, "[{") ? each_named_part(spec, json, err)
                                      : spec_each_pair(spec, json, on_part, err));
    buf_printf(&spec->body, "--%s--\r\n", type + strlen(MULTIPART));
    free(type);
    return ok;
}
