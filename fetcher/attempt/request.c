#include "fetcher/attempt/request.h"

#include "common/core/base/mem.h"
#include "common/core/http/cookie.h"
#include "common/core/http/header.h"
#include "common/core/job/identity.h"
#include "common/core/policy/robots.h"

/* Adds the header unless `overrides`, a block of header lines, has one of that name. */
static void add_default(struct buf *headers, struct str overrides, const char *name,
                        struct str value)
{
    if (value.ptr && !header_find(overrides, name).ptr) {
        header_add(headers, str_of(name), value);
    }
}

static bool reads_json(const struct settings *settings)
{
    bool found = settings->rules && strstr(settings->rules, "json:");
    for (size_t i = 0; i < json_array_size(settings->fields); i++) {
        found |= strstr(json_string_value(json_array_get(settings->fields, i)), "=json:") != NULL;
    }
    return found;
}

/* Some servers answer only a request that asks for HTML, as a browser's does. An API that can
 * answer in either form would take that for a browser, so a crawl that reads JSON asks for both. */
static struct str accepted_types(const struct job *job, const struct settings *settings)
{
    const char *method = job_method(job);
    struct str body_type = str_of(job->spec.body_type);
    bool is_form = str_starts(body_type, "multipart/") || str_ends(body_type, "urlencoded");
    bool is_page = strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0 || is_form;
    return !is_page || job->flags & JOB_PROBE ? STR("*/*")
           : reads_json(settings)
               ? STR("text/html,application/json,*/*;q=0.8")
               : STR("text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8");
}

/* `settings` are the whole crawl's. */
static void make_headers(struct request *request, const struct job *job,
                         const struct settings *settings, const char *agent)
{
    struct buf given = {0};
    identity_add_headers(job, settings, &request->url, &given);

    struct buf *headers = &request->headers;
    add_default(headers, buf_str(&given), "User-Agent", str_of(agent));
    add_default(headers, buf_str(&given), "Accept", accepted_types(job, settings));
    add_default(headers, buf_str(&given), "Accept-Encoding", STR("gzip, deflate, br, zstd"));
    add_default(headers, buf_str(&given), "Content-Type",
                request->body.ptr ? str_of(job->spec.body_type) : STR_NONE);
    add_default(headers, buf_str(&given), "If-None-Match", str_of(job->etag));
    add_default(headers, buf_str(&given), "If-Modified-Since", str_of(job->modified));
    buf_add(headers, buf_str(&given));
    buf_clear(&given);
}

static int64_t given_or(int64_t given, int64_t otherwise)
{
    return given == SPEC_UNSET ? otherwise : given;
}

void request_make(struct request *request, const struct job *job, const struct settings *crawl,
                  uint64_t request_number)
{
    const struct spec *spec = &job->spec;
    *request = (struct request){.method = job_method(job), .http = spec->http};
    job_target(job, &request->url);
    const struct settings *settings = settings_for_url(crawl, &request->url);
    if (spec->has_body && !(job->flags & JOB_BECAME_GET)) {
        request->body = buf_str(&spec->body);
    }
    make_headers(request, job, crawl, settings->agent);

    size_t proxies = json_array_size(settings->proxies);
    request->proxy =
        proxies ? json_string_value(json_array_get(settings->proxies, request_number % proxies))
                : NULL;
    request->keeps_cookies = settings->cookies;
    request->connect_timeout_ms = given_or(spec->connect_timeout_ms, settings->connect_timeout_ms);
    request->send_timeout_ms = spec->send_timeout_ms;
    request->timeout_ms = given_or(spec->timeout_ms, settings->timeout_ms);
    request->body_limit = job->flags & JOB_PROBE ? (int64_t)ROBOTS_MAX_BYTES : settings->max_body;
    request->may_be_sitemap = job_may_be_sitemap(job);
}

void request_drop_header(struct request *request, const char *name)
{
    struct buf others = {0};
    for (struct str rest = buf_str(&request->headers), each, value;
         header_next(&rest, &each, &value);) {
        if (!str_is_nocase(each, name)) {
            header_add(&others, each, value);
        }
    }
    buf_clear(&request->headers);
    request->headers = others;
}

static bool has_own_cookie(const struct request *request, struct str wanted)
{
    struct str rest = buf_str(&request->headers);
    for (struct str name, pairs; header_next(&rest, &name, &pairs);) {
        while (pairs.ptr && str_is_nocase(name, "Cookie")) {
            struct str pair = str_cut(&pairs, ';');
            if (str_equal(str_trim(str_cut(&pair, '=')), wanted)) {
                return true;
            }
        }
    }
    return false;
}

void request_add_cookies(struct request *request, struct str lines)
{
    if (!request->keeps_cookies || !lines.len) {
        return;
    }
    struct buf all = {0};
    bool has_own = header_find(buf_str(&request->headers), "Cookie").ptr;
    buf_add_text(&all, request->cookies);
    while (lines.len) {
        struct cookie cookie;
        struct str line = str_cut(&lines, '\n');
        if (!has_own || (cookie_read(&cookie, line) && !has_own_cookie(request, cookie.name))) {
            buf_add(&all, line);
            buf_add_char(&all, '\n');
        }
    }
    free(request->cookies);
    request->cookies = all.len ? buf_take(&all) : NULL;
    buf_clear(&all);
}

void request_clear(struct request *request)
{
    url_clear(&request->url);
    buf_clear(&request->headers);
    free(request->cookies);
    *request = (struct request){0};
}

void request_write_head(const struct request *request, struct buf *out)
{
    struct str rest = str_head(buf_str(&request->headers),
                               request->unarchived_at ? request->unarchived_at : SIZE_MAX);
    buf_add_text(out, request->method);
    buf_add_char(out, ' ');
    buf_add(out, url_target(&request->url));
    buf_add(out, request->http == SPEC_HTTP_1_0 ? STR(" HTTP/1.0\r\n") : STR(" HTTP/1.1\r\n"));
    if (!header_find(rest, "Host").ptr) {
        header_add(out, STR("Host"), str_skip(url_origin(&request->url), request->url.host_at));
    }
    for (struct str name, value; header_next(&rest, &name, &value);) {
        if (!header_is_secret(name)) {
            header_add(out, name, value);
        }
    }
    buf_add(out, STR("\r\n"));
}
