#include "renderer/page/resource.h"

#include <inttypes.h>
#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/http/header.h"
#include "common/core/job/identity.h"
#include "common/core/job/login.h"
#include "common/core/url/domain.h"

enum {
    LONGEST_FAILURE = 64 << 10 /* of a GraphQL answer, in base64 */
};

static struct str request_header(struct str params, const char *wanted)
{
    struct str headers = json_text_get(json_text_get(params, "request"), "headers");
    for (struct str name, value; json_text_member(&headers, &name, &value);) {
        if (str_is_nocase(name, wanted)) {
            return value;
        }
    }
    return STR_NONE;
}

enum resource_kind resource_kind_of(struct str params)
{
    /* A worker's script is "Other", and a preflight has the type of its request. */
    static const struct {
        const char *type;
        enum resource_kind kind;
    } KINDS[] = {
        {"\"Document\"", RESOURCE_DOCUMENT}, {"\"Script\"", RESOURCE_SCRIPT},
        {"\"Other\"", RESOURCE_SCRIPT},      {"\"Stylesheet\"", RESOURCE_STYLE},
        {"\"XHR\"", RESOURCE_DATA},          {"\"Fetch\"", RESOURCE_DATA},
        {"\"Preflight\"", RESOURCE_DATA},
    };
    struct str type = json_text_get(params, "resourceType");
    struct str accepted = request_header(params, "Accept");
    bool is_wanted = !request_header(params, "Service-Worker").ptr &&
                     !request_header(params, "Sec-Purpose").ptr &&
                     !str_starts(accepted, "\"image/") &&
                     !str_is(accepted, "\"text/event-stream\"");
    for (size_t i = 0; is_wanted && i < COUNT_OF(KINDS); i++) {
        if (str_is(type, KINDS[i].type)) {
            return KINDS[i].kind;
        }
    }
    return RESOURCE_UNWANTED;
}

static bool is_same_site(const struct url *a, const struct url *b)
{
    return str_equal(domain_registered(url_host(a)), domain_registered(url_host(b)));
}

/* The fetcher says who it is and what it can decode. It asks for no 304, since the tab that could
 * use one may be gone when the page is rendered again. */
static bool is_fetchers_header(struct str name)
{
    return str_is_nocase(name, "User-Agent") || str_is_nocase(name, "Accept-Encoding") ||
           str_is_nocase(name, "Content-Length") || str_is_nocase(name, "If-None-Match") ||
           str_is_nocase(name, "If-Modified-Since") || str_starts_nocase(name, "Sec-CH-");
}

static void add_pair(struct buf *json, struct str name, struct str value)
{
    json_text_next(json);
    buf_add_char(json, '[');
    json_text_string(json, name);
    buf_add_char(json, ',');
    json_text_string(json, value);
    buf_add_char(json, ']');
}

/* `lent` are the headers that the page's own job adds. */
static void put_headers(struct buf *json, struct str params, struct str lent, bool has_cookies)
{
    struct str rest = json_text_get(json_text_get(params, "request"), "headers");
    struct buf value = {0};
    json_text_put(json, "headers", STR("["));
    for (struct str name, quoted; json_text_member(&rest, &name, &quoted);) {
        buf_truncate(&value, 0);
        json_text_unquote(&value, quoted);
        if (!is_fetchers_header(name) && (has_cookies || !str_is_nocase(name, "Cookie"))) {
            add_pair(json, name, buf_str(&value));
        }
    }
    for (struct str name, own; header_next(&lent, &name, &own);) {
        char *wanted = str_dup(name);
        if (!request_header(params, wanted).ptr || is_fetchers_header(name)) {
            add_pair(json, name, own);
        }
        free(wanted);
    }
    buf_add_char(json, ']');
    buf_clear(&value);
}

/* The browser leaves out the bytes of a part that is a file or a stream. */
static bool put_body(struct buf *json, struct str request, struct error *err)
{
    struct str rest = json_text_get(request, "postDataEntries");
    struct buf body = {0};
    struct buf part = {0};
    bool is_whole = rest.ptr || !str_is(json_text_get(request, "hasPostData"), "true");
    for (struct str entry; is_whole && json_text_element(&rest, &entry);) {
        buf_truncate(&part, 0);
        is_whole = json_text_unquote(&part, json_text_get(entry, "bytes")) &&
                   text_add_from_base64(&body, buf_str(&part));
    }
    if (body.len) {
        buf_truncate(&part, 0);
        text_add_base64(&part, buf_str(&body));
        json_text_put_string(json, "body_base64", buf_str(&part));
    }
    buf_clear(&body);
    buf_clear(&part);
    return (is_whole || error_set(err, "its body is a stream or a file")) &&
           (json->len <= SPEC_MAX_BYTES || error_set(err, "it is larger than a job may be"));
}

/* A server may answer by the Origin, and another identity must get its own answer. */
static void put_shared_key(struct buf *json, const struct job *page, struct str params,
                           const struct url *url, const char *jar, bool is_own_origin)
{
    enum resource_kind kind = resource_kind_of(params);
    if ((kind != RESOURCE_SCRIPT && kind != RESOURCE_STYLE) || !identity_has_only_jar(page) ||
        !str_is(json_text_get(json_text_get(params, "request"), "method"), "\"GET\"")) {
        return;
    }
    struct str origin = request_header(params, "Origin");
    struct str cookies = jar ? str_of(jar) : request_header(params, "Cookie");
    uint64_t seed = XXH3_64bits_withSeed(origin.ptr, origin.len, is_own_origin + 2U * !jar);
    XXH128_hash_t key = XXH3_128bits_withSeed(url->text.ptr, url->text.len,
                                              XXH3_64bits_withSeed(cookies.ptr, cookies.len, seed));
    json_text_key(json, "meta");
    buf_printf(json, "\"%016" PRIx64 "%016" PRIx64 "\"", key.high64, key.low64);
}

bool resource_make_job(struct job *job, const struct job *page, const struct settings *settings,
                       struct str params, struct error *err)
{
    struct str request = json_text_get(params, "request");
    char *href = json_text_dup(json_text_get(request, "url"));
    bool is_url = href && url_parse(&job->url, str_of(href), NULL);
    free(href);
    if (!is_url) {
        return error_set(err, "its URL is not valid");
    }
    url_drop_userinfo(&job->url);
    struct buf lent = {0};
    struct buf json = {0};
    bool is_preflight = request_header(params, "Access-Control-Request-Method").ptr;
    const char *jar =
        is_same_site(&job->url, &page->url) && !is_preflight ? identity_jar_name(page) : NULL;
    bool is_own_origin = identity_lend(page, job, &lent);
    buf_add_char(&json, '{');
    json_text_put_string(&json, "url", url_href(&job->url));
    json_text_put(&json, "method", json_text_get(request, "method"));
    json_text_put_string(&json, "jar", str_of(jar));
    if (page->spec.timeout_ms != SPEC_UNSET) {
        json_text_key(&json, "timeout");
        buf_printf(&json, "\"%" PRId64 "ms\"", page->spec.timeout_ms);
    }
    put_shared_key(&json, page, params, &job->url, jar, is_own_origin);
    put_headers(&json, params, buf_str(&lent), settings_for_url(settings, &job->url)->cookies);
    bool ok = put_body(&json, request, err);
    buf_add_char(&json, '}');
    buf_clear(&lent);
    if (!ok) {
        buf_clear(&json);
        return false;
    }
    return job_set_given(job, buf_take(&json), err);
}

void resource_keep_answer(struct job *job, uint64_t occasion)
{
    struct buf json = {0};
    XXH128_hash_t key = XXH3_128bits_withSeed(job->given, strlen(job->given), occasion);
    json_t *meta = json_sprintf("%016" PRIx64 "%016" PRIx64, key.high64, key.low64);
    spec_write_changed(str_of(job->given), json_pack("{so}", "meta", meta), &json);
    job_set_given(job, buf_take(&json), &(struct error){""});
}

uint64_t resource_digest(const struct job *job)
{
    return XXH3_64bits(job->given, strlen(job->given));
}

static bool is_cut(const struct record *record)
{
    return str_is(record_get(record, RECORD_TRUNCATED), "true");
}

static bool is_denied(const struct job *job, const struct record *record)
{
    int64_t status = record_get_int(record, RECORD_STATUS);
    struct str location = record_get(record, RECORD_LOCATION);
    struct url to = {0};
    bool is_sent_to_login = location.ptr && url_parse(&to, location, NULL) &&
                            login_is_asked_for_by(&to) && !login_is_asked_for_by(&job->url);
    url_clear(&to);
    return status == 401 || status == 403 || is_sent_to_login;
}

/* For a request that the page has had to do without. One that sends something is mostly a report.
 */
static enum resource_harm judge_lack(const struct job *job, enum resource_kind kind,
                                     const struct url *page, const struct record *record)
{
    if (kind != RESOURCE_DATA || !is_same_site(&job->url, page)) {
        return RESOURCE_DOUBTFUL;
    }
    return is_denied(job, record) ? RESOURCE_DENIED
           : job_is_get(job)      ? RESOURCE_BARRED
                                  : RESOURCE_DOUBTFUL;
}

static bool has_only_nulls(struct str data)
{
    bool does = str_is(data, "null") || str_starts(data, "{");
    for (struct str key, value; does && json_text_member(&data, &key, &value);) {
        does = str_is(value, "null");
    }
    return does;
}

static bool lacks_data(struct str answer)
{
    bool does = true;
    for (struct str key, value; does && json_text_member(&answer, &key, &value);) {
        does = str_is(key, "data") ? has_only_nulls(value)
                                   : str_is(key, "errors") || str_is(key, "extensions");
    }
    return does;
}

/* These stand for a 404, or ask the client to send its query in full. */
static bool is_ordinary_error(struct str error)
{
    static const char *const WORDS[] = {"not found", "not_found", "notfound", "not exist",
                                        "persisted"};
    bool is = false;
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        is |= str_contains_nocase(error, WORDS[i]);
    }
    return is;
}

/* GraphQL reports a failure with status 200, as `errors` without data. Sets `detail` if so. */
static bool is_graphql_failure(const struct record *record, struct error *detail)
{
    struct str base64 = record_get(record, RECORD_BODY_BASE64);
    struct buf body = {0};
    struct str error = STR_NONE;
    if (record_get_int(record, RECORD_STATUS) == 200 && str_starts(base64, "e") && /* "{" */
        base64.len <= LONGEST_FAILURE && text_add_from_base64(&body, base64)) {
        struct str errors = json_text_get(buf_str(&body), "errors");
        json_text_element(&errors, &error);
    }
    char *message = json_text_dup(json_text_get(error, "message"));
    bool is = message && lacks_data(buf_str(&body)) && !is_ordinary_error(error);
    if (is) {
        error_set(detail, "the server answered with the error %.*s",
                  STR_ARG(str_head(str_of(message), RESOURCE_QUOTED_BYTES)));
    }
    free(message);
    buf_clear(&body);
    return is;
}

static void name_request(struct error *detail, const struct job *job)
{
    error_wrap(detail, "its request for %.*s failed",
               STR_ARG(str_head(url_href(&job->url), RESOURCE_QUOTED_BYTES)));
}

/* A 404 for data does no harm, since an application has its own view for that. */
enum resource_harm resource_judge(const struct job *job, enum resource_kind kind,
                                  const struct url *page, const struct record *record,
                                  struct error *detail)
{
    struct str error = record_get(record, RECORD_ERROR);
    int status = (int)record_get_int(record, RECORD_STATUS);
    bool is_trouble = status >= 500 || status == 429 || status == 408;
    bool is_missed = kind == RESOURCE_SCRIPT ? status >= 400 : is_denied(job, record);
    if (kind == RESOURCE_DATA && !is_cut(record) && is_graphql_failure(record, detail)) {
        name_request(detail, job);
        return is_same_site(&job->url, page) ? RESOURCE_DENIED : RESOURCE_DOUBTFUL;
    }
    if (kind == RESOURCE_STYLE || !(error.ptr || is_cut(record) || is_trouble || is_missed)) {
        return RESOURCE_HARMLESS;
    }
    if (error.ptr) {
        error_set(detail, "%.*s", STR_ARG(record_get(record, RECORD_ERROR_DETAIL)));
    } else if (is_cut(record)) {
        error_set(detail, "the answer is longer than max-body");
    } else {
        error_set(detail, "the server answered %d", status);
    }
    name_request(detail, job);
    bool is_cancelled = error.ptr && str_is(error, "cancelled");
    bool has_failed = is_trouble || is_cut(record) || is_cancelled ||
                      str_is(record_get(record, RECORD_OUTCOME), "failed");
    if (!(has_failed && is_same_site(&job->url, page)) && !(is_trouble && kind == RESOURCE_DATA)) {
        return judge_lack(job, kind, page, record);
    }
    bool lasts = is_cut(record) || is_cancelled || (error.ptr && str_is(error, "timeout"));
    return lasts ? RESOURCE_FATAL : RESOURCE_FATAL_FOR_NOW;
}

/* Takes the next segment or parameter's value off `rest`, without any extension. */
static struct str cut_name(struct str *rest)
{
    size_t len = 0;
    while (len < rest->len && !strchr("/?&=#", rest->ptr[len])) {
        len++;
    }
    struct str name = str_head(*rest, len);
    *rest = str_skip(*rest, len + 1);
    return str_cut(&name, '.');
}

/* The last name in the page's route, or else in its path and query. */
static struct str subject_of(const struct url *page)
{
    struct str subject = STR("");
    for (struct str rest = page->route_len ? url_route(page) : url_target(page); rest.len;) {
        struct str name = cut_name(&rest);
        subject = name.len ? name : subject;
    }
    return subject;
}

bool resource_asks_for_subject(const struct job *job, const struct url *page)
{
    struct str subject = subject_of(page);
    bool does = false;
    for (struct str rest = url_target(&job->url); subject.len && rest.len && !does;) {
        does = str_equal(cut_name(&rest), subject);
    }
    return does && job_is_get(job);
}

/* The body is decoded and whole. The others would have the browser act outside the page. */
static bool is_dropped(struct str name)
{
    static const char *const NAMES[] = {
        "Content-Encoding",    "Content-Length",  "Transfer-Encoding", "Cache-Control", "Refresh",
        "Content-Disposition", "Clear-Site-Data", "Alt-Svc",           "Vary",          "Pragma",
    };
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (str_is_nocase(name, NAMES[i])) {
            return true;
        }
    }
    return false;
}

static void add_header(struct buf *out, struct str name, struct str value)
{
    json_text_next(out);
    buf_add_char(out, '{');
    json_text_put_string(out, "name", name);
    json_text_put_string(out, "value", value);
    buf_add_char(out, '}');
}

/* The browser knows no phrase for some codes, and refuses an answer that has none. */
static void begin_answer(struct buf *out, int64_t status, bool may_be_kept)
{
    json_text_put_int(out, "responseCode", status);
    json_text_put_string(out, "responsePhrase", status == 200 ? STR("OK") : STR("Answer"));
    json_text_put(out, "responseHeaders", STR("["));
    add_header(out, STR("Cache-Control"), may_be_kept ? STR("max-age=3600") : STR("no-store"));
}

/* A shared answer may be old, and its cookies with it. */
bool resource_write_answer(const struct job *job, const struct record *record, struct buf *out)
{
    struct str body = record_get(record, RECORD_BODY_BASE64);
    if (!body.ptr || is_cut(record)) {
        return false;
    }
    struct buf name = {0};
    struct buf value = {0};
    bool is_shared = job->spec.meta.ptr && job_is_idempotent(job);
    begin_answer(out, record_get_int(record, RECORD_STATUS),
                 is_shared && record_may_be_reused(record));
    for (struct str rest = record_get(record, RECORD_HEADERS), pair;
         json_text_element(&rest, &pair);) {
        struct str quoted;
        buf_truncate(&name, 0);
        buf_truncate(&value, 0);
        if (json_text_element(&pair, &quoted) && json_text_unquote(&name, quoted) &&
            json_text_element(&pair, &quoted) && json_text_unquote(&value, quoted) &&
            header_is_token(buf_str(&name)) && !is_dropped(buf_str(&name)) &&
            !(is_shared && str_is_nocase(buf_str(&name), "Set-Cookie"))) {
            add_header(out, buf_str(&name), buf_str(&value));
        }
    }
    buf_add_char(out, ']');
    json_text_put_string(out, "body", body);
    buf_clear(&name);
    buf_clear(&value);
    return true;
}

/* The jar has the page's cookies by now, or newer ones. */
void resource_write_document(struct str head, struct str html, struct buf *out)
{
    begin_answer(out, 200, false);
    add_header(out, STR("Content-Type"), STR("text/html; charset=utf-8"));
    for (struct str name, value; header_next(&head, &name, &value);) {
        if (header_is_token(name) && !is_dropped(name) && !str_is_nocase(name, "Content-Type") &&
            !str_is_nocase(name, "Set-Cookie")) {
            add_header(out, name, value);
        }
    }
    buf_add_char(out, ']');
    json_text_put(out, "body", STR("\""));
    text_add_base64(out, html);
    buf_add_char(out, '"');
}
