#include "common/core/job/job.h"

#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"

enum {
    /* Above any that a job may ask for. lua/lib/frontier/frontier.lua has them too. */
    LOGIN_PRIORITY = 2000000000,
    CHECK_PRIORITY = 1500000000,
    RESOURCE_PRIORITY = 1250000000,
    MAX_URL_BYTES = 8192,
    MAX_REPLY_KEY_BYTES = 512
};

void job_init(struct job *job)
{
    struct error ignored;
    *job = (struct job){0};
    spec_read(&job->spec, STR_NONE, &ignored);
}

void job_clear(struct job *job)
{
    url_clear(&job->url);
    spec_clear(&job->spec);
    free(job->parent);
    free(job->root);
    free(job->given);
    free(job->chain);
    free(job->timeline);
    free(job->etag);
    free(job->modified);
    free(job->cookies);
    free(job->target);
    free(job->kind);
    job_init(job);
}

bool job_set_given(struct job *job, char *json, struct error *err)
{
    spec_clear(&job->spec);
    free(job->given);
    job->given = json;
    return spec_read(&job->spec, str_of(json), err);
}

static bool read_url(struct job *job, struct str text, struct error *err)
{
    if (text.len > MAX_URL_BYTES) {
        return error_set(err, "the URL is longer than %d bytes", MAX_URL_BYTES);
    }
    if (!url_parse_seed(&job->url, text, err)) {
        return false;
    }
    struct str host = url_host(&job->url);
    if (str_find(text, ':') == text.len && str_find(host, '.') == host.len &&
        !str_is(host, "localhost")) {
        return error_set(err, "\"%.*s\" is not a URL; begin it with https://",
                         STR_ARG(str_head(host, 80)));
    }
    return true;
}

static bool read_bare(struct job *job, struct str text, struct error *err)
{
    if (!read_url(job, text, err)) {
        return false;
    }
    if (!url_userinfo(&job->url).ptr) {
        return true;
    }
    /* Credentials live in `given` alone. */
    struct buf json = {0};
    buf_add_char(&json, '{');
    json_text_put_string(&json, "url", url_href(&job->url));
    buf_add_char(&json, '}');
    return job_set_given(job, buf_take(&json), err);
}

static bool check_reply_to(struct spec *spec, const char *crawl_name, struct error *err)
{
    struct str key = str_of(spec->reply_to);
    if (!key.ptr || (key.len <= MAX_REPLY_KEY_BYTES && str_starts(key, crawl_name) &&
                     str_starts(str_skip(key, strlen(crawl_name)), ":reply:"))) {
        return true;
    }
    free(spec->reply_to);
    spec->reply_to = NULL;
    return error_set(err, "\"reply_to\": must begin with %s:reply:", crawl_name);
}

static bool read_object(struct job *job, struct str text, const char *crawl_name, struct error *err)
{
    struct buf json = {0};
    if (!spec_compact(text, &json, err)) {
        return false;
    }
    struct error later;
    bool ok = job_set_given(job, buf_take(&json), err);
    ok &= check_reply_to(&job->spec, crawl_name, ok ? err : &later);
    if (job->spec.url && !read_url(job, str_of(job->spec.url), ok ? err : &later)) {
        return ok && error_wrap(err, "\"url\"");
    }
    return ok;
}

bool job_from_push(struct job *job, struct str text, const char *crawl_name, int64_t position,
                   struct error *err)
{
    text = str_trim(str_skip(text, str_starts(text, "\xEF\xBB\xBF") ? 3 : 0));
    bool is_json = str_starts(text, "{") || str_starts(text, "[\"") || str_starts(text, "[{");
    bool ok = is_json ? read_object(job, text, crawl_name, err) : read_bare(job, text, err);
    if (job->url.text.len) {
        url_drop_userinfo(&job->url);
        job_take_root(job);
    }
    if (job->given) {
        /* The low bits are left for counting hops. */
        job->push_id =
            (int64_t)(XXH3_64bits_withSeed(text.ptr, text.len, (uint64_t)position) >> 5 << 4);
    }
    job->flags |= job->spec.follow == true ? JOB_FOLLOW : 0;
    job->flags |= (job->spec.render + 1) * JOB_RENDER_UNIT;
    return ok;
}

void job_take_root(struct job *job)
{
    struct str path = url_path(&job->url);
    const char *end = memrchr(path.ptr, '/', path.len);
    free(job->root);
    job->root = str_dup(str_head(url_href(&job->url), (size_t)(end - job->url.text.ptr) + 1));
}

struct str job_usual_root(const struct url *url)
{
    return str_head(url_href(url), url->path_at + 1);
}

/* As the Fetch standard has it. */
static bool redirect_becomes_get(const char *method, int64_t status)
{
    return status == 303 ? strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0
                         : status <= 302 && strcmp(method, "POST") == 0;
}

/* Gives the hop what a round knows of the end of its chain, or has it carry that on. */
static void inform_hop(struct job *hop, const char *target)
{
    char *url = json_text_dup(json_text_get(str_of(target), "url"));
    if (url && str_is(url_href(&hop->url), url)) {
        hop->etag = json_text_dup(json_text_get(str_of(target), "etag"));
        hop->modified = json_text_dup(json_text_get(str_of(target), "modified"));
        hop->look = json_text_int(json_text_get(str_of(target), "look"));
        hop->flags |= json_text_int(json_text_get(str_of(target), "flags")) &
                      (JOB_HAD_FIELDS | JOB_WAS_RENDERED);
    } else {
        hop->target = mem_strdup(target);
    }
    free(url);
}

void job_redirect(struct job *hop, const struct job *job, const struct url *target, int64_t status)
{
    struct error ignored;
    job_init(hop);
    url_copy(&hop->url, target);
    url_drop_userinfo(&hop->url);
    job_set_given(hop, mem_strdup(job->given), &ignored);
    hop->parent = mem_strdup(job->parent);
    hop->root = mem_strdup(job->root);
    hop->cookies = mem_strdup(job->cookies);
    hop->kind = mem_strdup(job->kind);
    hop->depth = job->depth;
    hop->series = job->series;
    hop->push_id = job->push_id;
    hop->flags = job->flags & ~(JOB_RESENT | JOB_HAD_FIELDS | JOB_WAS_RENDERED | JOB_MISSED);
    hop->flags |= str_equal(url_origin(&hop->url), url_origin(&job->url)) ? 0 : JOB_CROSS_ORIGIN;
    hop->flags |= redirect_becomes_get(job_method(job), status) ? JOB_BECAME_GET : 0;

    if (job->target) {
        inform_hop(hop, job->target);
    }

    struct buf chain = {0};
    json_text_reopen(&chain, str_of(job->chain));
    json_text_string(&chain, url_href(&job->url));
    buf_add_char(&chain, ']');
    hop->chain = buf_take(&chain);
}

static void put_unless_zero(struct buf *out, const char *key, int64_t value)
{
    if (value) {
        json_text_put_int(out, key, value);
    }
}

void job_write_extras(const struct job *job, struct buf *out)
{
    put_unless_zero(out, "attempts", job->attempts);
    put_unless_zero(out, "token", job->push_id);
    put_unless_zero(out, "after", job->after);
    json_text_put(out, "target", str_of(job->target));
    json_text_put_string(out, "etag", str_of(job->etag));
    json_text_put_string(out, "modified", str_of(job->modified));
    json_text_put_string(out, "cookies", str_of(job->cookies));
    json_text_put(out, "chain", str_of(job->chain));
    json_text_put(out, "timeline", str_of(job->timeline));
    json_text_put(out, "given", str_of(job->given));
}

void job_write(const struct job *job, struct buf *out)
{
    json_text_put_string(out, "url", url_href(&job->url));
    json_text_put_string(out, "parent", str_of(job->parent));
    json_text_put_string(out, "root", str_of(job->root));
    put_unless_zero(out, "depth", job->depth);
    put_unless_zero(out, "flags", job->flags);
    put_unless_zero(out, "series", job->series);
    put_unless_zero(out, "look", job->look);
    json_text_put_string(out, "kind", str_of(job->kind));
    job_write_extras(job, out);
}

static bool replace(char **field, char *value)
{
    free(*field);
    *field = value;
    return value != NULL;
}

static bool read_member(struct job *job, struct str key, struct str value)
{
    const struct {
        const char *key;
        int64_t *field;
    } numbers[] = {
        {"depth", &job->depth},   {"flags", &job->flags},       {"series", &job->series},
        {"token", &job->push_id}, {"attempts", &job->attempts}, {"after", &job->after},
        {"look", &job->look},
    };
    struct error ignored;
    if (str_is(key, "url")) {
        char *href = json_text_dup(value);
        bool ok = href && url_parse_stored(&job->url, str_of(href));
        free(href);
        return ok;
    }
    if (str_is(key, "parent") || str_is(key, "root")) {
        return replace(str_is(key, "root") ? &job->root : &job->parent, json_text_dup(value));
    }
    if (str_is(key, "etag") || str_is(key, "modified")) {
        return replace(str_is(key, "etag") ? &job->etag : &job->modified, json_text_dup(value));
    }
    if (str_is(key, "target")) {
        return replace(&job->target, str_dup(value));
    }
    if (str_is(key, "cookies") || str_is(key, "kind")) {
        return replace(str_is(key, "kind") ? &job->kind : &job->cookies, json_text_dup(value));
    }
    if (str_is(key, "chain") || str_is(key, "timeline")) {
        return replace(str_is(key, "chain") ? &job->chain : &job->timeline, str_dup(value));
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (str_is(key, numbers[i].key)) {
            return str_to_int(value, numbers[i].field) && *numbers[i].field >= 0;
        }
    }
    return !str_is(key, "given") || job_set_given(job, str_dup(value), &ignored);
}

bool job_read(struct job *job, struct str json)
{
    for (struct str key, value; json_text_member(&json, &key, &value);) {
        if (!read_member(job, key, value)) {
            return false;
        }
    }
    return job->url.text.len > 0 && job->root;
}

const char *job_method(const struct job *job)
{
    return job->flags & JOB_BECAME_GET ? "GET" : spec_method(&job->spec);
}

int64_t job_priority(const struct job *job)
{
    return job->flags & JOB_LOGIN      ? LOGIN_PRIORITY
           : job->flags & JOB_CHECK    ? CHECK_PRIORITY
           : job->flags & JOB_RESOURCE ? RESOURCE_PRIORITY
                                       : job->spec.priority;
}

bool job_has_login_in_url(const struct job *job)
{
    struct str authority = str_of(job->spec.url);
    const char *slashes = authority.ptr ? strstr(authority.ptr, "//") : NULL;
    authority = slashes ? str_of(slashes + 2) : authority;
    return str_find(authority, '@') < str_find(authority, '/');
}

char *job_login_in_url(const struct job *job)
{
    struct url given = {0};
    struct buf login = {0};
    if (job_has_login_in_url(job) &&
        url_parse_seed(&given, str_of(job->spec.url), &(struct error){0}) &&
        url_userinfo(&given).ptr) {
        struct str userinfo = url_userinfo(&given);
        url_add_decoded(&login, userinfo);
        buf_add_text(&login, str_find(userinfo, ':') < userinfo.len ? "" : ":");
    }
    url_clear(&given);
    return login.len ? buf_take(&login) : NULL;
}

bool job_follows_links(const struct job *job, bool crawl_follows)
{
    if (job->flags & (JOB_LOGIN | JOB_ONLY_PAGES) || job->spec.follow == false) {
        return false;
    }
    return job->flags & JOB_FOLLOW || crawl_follows;
}

bool job_is_get(const struct job *job)
{
    return strcmp(job_method(job), "GET") == 0;
}

bool job_is_idempotent(const struct job *job)
{
    static const char *const IDEMPOTENT[] = {"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"};
    for (size_t i = 0; i < COUNT_OF(IDEMPOTENT); i++) {
        if (strcmp(job_method(job), IDEMPOTENT[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool job_uses_hosts(const struct job *job)
{
    return job->spec.host_count > 0 && !(job->flags & JOB_CROSS_ORIGIN);
}

bool job_may_be_sitemap(const struct job *job)
{
    return job->flags & JOB_SITEMAP || (job->depth == 0 && !(job->flags & JOB_PROBE));
}

bool job_status_redirects(int64_t status)
{
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

bool job_skips_probe_wait(const struct job *job)
{
    return job_uses_hosts(job) || job->spec.retries != SPEC_UNSET;
}

size_t job_hops(const struct job *job)
{
    size_t hops = 0;
    for (struct str rest = str_of(job->chain), url; json_text_element(&rest, &url);) {
        hops++;
    }
    return hops;
}

static bool next_in_chain(struct str *rest, struct url *url)
{
    struct str element;
    char *href = json_text_element(rest, &element) ? json_text_dup(element) : NULL;
    bool ok = href && url_parse_stored(url, str_of(href));
    free(href);
    return ok;
}

bool job_chain_has(const struct job *job, const struct url *url)
{
    struct url earlier = {0};
    bool found = false;
    for (struct str rest = str_of(job->chain); !found && next_in_chain(&rest, &earlier);) {
        found = url_fingerprint(&earlier) == url_fingerprint(url);
    }
    url_clear(&earlier);
    return found;
}

void job_first_url(const struct job *job, struct url *first)
{
    struct str chain = str_of(job->chain);
    if (!next_in_chain(&chain, first)) {
        url_copy(first, &job->url);
    }
}

void job_restart(struct job *job)
{
    struct url first = {0};
    job_first_url(job, &first);
    url_clear(&job->url);
    job->url = first;
    job->flags &= ~(JOB_CROSS_ORIGIN | JOB_BECAME_GET);
    replace(&job->chain, NULL);
    replace(&job->cookies, NULL);
}

void job_target(const struct job *job, struct url *target)
{
    if (!job_uses_hosts(job)) {
        url_copy(target, &job->url);
        url_drop_route(target);
        return;
    }
    char *host = spec_host(&job->spec, job->attempts);
    char *href = mem_printf("%s://%s%.*s", job->url.https ? "https" : "http", host,
                            STR_ARG(url_target(&job->url)));
    url_parse(target, str_of(href), NULL);
    free(href);
    free(host);
}

bool job_owns_hops(const struct job *job)
{
    return job->spec.id.ptr || job->spec.meta.ptr || job->flags & JOB_DOWNLOAD;
}

bool job_bypasses_seen(const struct job *job)
{
    const struct spec *spec = &job->spec;
    if (job->flags & JOB_LOGIN || spec->force || spec->reply_to || spec->host_count ||
        strcmp(spec_method(spec), "GET") != 0) {
        return true;
    }
    return job->chain && (job_owns_hops(job) || spec->also.ptr || job->flags & JOB_PARTIAL_ROUND ||
                          job_chain_has(job, &job->url));
}
