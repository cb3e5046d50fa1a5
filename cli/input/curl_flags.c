#include "cli/input/curl_flags.h"

#include "common/core/base/json_text.h"
#include "common/core/base/text.h"
#include "common/core/job/spec.h"
#include "common/io/file.h"

const struct flag CURL_FLAGS[] = {
    {"request", 'X', "METHOD", "the method (GET, or POST with a body)", false},
    {"header", 'H', "'NAME: VALUE'", "a request header; repeatable", false},
    {"data", 'd', "TEXT|@FILE", "the body, sent as a form; repeats are joined by &", false},
    {"form", 'F', "NAME=TEXT|@FILE", "a part of a multipart body; repeatable", false},
    {0},
};

static struct str value_at(const json_t *values, size_t index)
{
    return str_of(json_string_value(json_array_get(values, index)));
}

static void put_base64(struct buf *job, const char *key, struct str bytes)
{
    json_text_put(job, key, STR("\""));
    text_add_base64(job, bytes);
    buf_add_char(job, '"');
}

static void add_pair(struct buf *job, struct str name, struct str value)
{
    json_text_next(job);
    buf_add_char(job, '[');
    json_text_string(job, name);
    buf_add_char(job, ',');
    json_text_string(job, value);
    buf_add_char(job, ']');
}

static bool write_headers(const struct flags *flags, struct buf *job, struct error *err)
{
    const json_t *headers = flags_all(flags, "header");
    bool needs_type = flags_get(flags, "data");
    json_text_put(job, "headers", STR("["));
    for (size_t i = 0; i < json_array_size(headers); i++) {
        struct str value = value_at(headers, i);
        struct str name = str_cut(&value, ':');
        if (!value.ptr) {
            return error_set(err, "-H takes 'Name: value'");
        }
        needs_type &= !str_is_nocase(name, "Content-Type");
        add_pair(job, name, str_trim(value));
    }
    if (needs_type) {
        add_pair(job, STR("Content-Type"), STR("application/x-www-form-urlencoded"));
    }
    buf_add_char(job, ']');
    return true;
}

static bool add_content(struct buf *out, struct str given, struct error *err)
{
    if (!str_starts(given, "@")) {
        buf_add(out, given);
        return true;
    }
    char *path = str_dup(str_skip(given, 1));
    bool ok = file_read(path, SPEC_MAX_BYTES, out, err);
    free(path);
    return ok;
}

static bool write_data(const json_t *data, struct buf *job, struct error *err)
{
    struct buf body = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(data); i++) {
        buf_add_text(&body, i ? "&" : "");
        ok = add_content(&body, value_at(data, i), err);
    }
    put_base64(job, "body_base64", buf_str(&body));
    buf_clear(&body);
    return ok;
}

/* Of a file: "@PATH;type=TYPE;filename=NAME". Returns the part before the first semicolon. */
static struct str write_file_options(struct str given, struct buf *job)
{
    struct str source = str_cut(&given, ';');
    const char *slash = memrchr(source.ptr, '/', source.len);
    struct str filename = str_skip(source, slash ? (size_t)(slash - source.ptr) + 1 : 1);
    while (given.ptr) {
        struct str value = str_cut(&given, ';');
        struct str key = str_trim(str_cut(&value, '='));
        filename = str_is(key, "filename") ? value : filename;
        json_text_put_string(job, "content_type", str_is(key, "type") ? value : STR_NONE);
    }
    json_text_put_string(job, "filename", filename);
    return source;
}

static bool write_part(struct str given, struct buf *job, struct error *err)
{
    struct str name = str_cut(&given, '=');
    struct buf content = {0};
    if (!given.ptr) {
        return error_set(err, "-F takes NAME=TEXT or NAME=@FILE");
    }
    json_text_next(job);
    buf_add_char(job, '{');
    json_text_put_string(job, "name", name);
    bool ok =
        add_content(&content, str_starts(given, "@") ? write_file_options(given, job) : given, err);
    put_base64(job, "content_base64", buf_str(&content));
    buf_add_char(job, '}');
    buf_clear(&content);
    return ok;
}

static bool write_parts(const json_t *parts, struct buf *job, struct error *err)
{
    bool ok = true;
    json_text_put(job, "multipart", STR("["));
    for (size_t i = 0; ok && i < json_array_size(parts); i++) {
        ok = write_part(value_at(parts, i), job, err);
    }
    buf_add_char(job, ']');
    return ok;
}

bool curl_flags_write_job(const struct flags *flags, const char *url, struct buf *job,
                          struct error *err)
{
    const json_t *data = flags_all(flags, "data");
    const json_t *parts = flags_all(flags, "form");
    if (data && parts) {
        return error_set(err, "-d and -F cannot be mixed");
    }
    buf_add_char(job, '{');
    json_text_put_string(job, "url", str_of(url));
    json_text_put_string(job, "method", str_of(flags_get(flags, "request")));
    bool ok = write_headers(flags, job, err) && (!data || write_data(data, job, err)) &&
              (!parts || write_parts(parts, job, err));
    buf_add_char(job, '}');
    return ok;
}
