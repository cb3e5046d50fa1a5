#include "common/core/job/identity.h"

#include <xxhash.h>

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/http/header.h"

static bool names_jar(const struct job *job)
{
    return job->spec.jar && strcmp(job->spec.jar, "crawl") != 0 && !(job->flags & JOB_LOGIN);
}

static bool has_own_login(const struct job *job)
{
    struct str headers = buf_str(&job->spec.headers);
    return header_find(headers, "Authorization").ptr || header_find(headers, "Cookie").ptr ||
           job_has_login_in_url(job);
}

enum identity_jar identity_jar(const struct job *job)
{
    if (!job->given || job->flags & JOB_LOGIN || job->spec.jar) {
        return names_jar(job) ? IDENTITY_NAMED_JAR : IDENTITY_CRAWL_JAR;
    }
    return job->spec.reply_to   ? IDENTITY_CHAIN_JAR
           : has_own_login(job) ? IDENTITY_CHAIN_OVER_CRAWL_JAR
                                : IDENTITY_CRAWL_JAR;
}

const char *identity_jar_name(const struct job *job)
{
    enum identity_jar jar = identity_jar(job);
    return jar == IDENTITY_NAMED_JAR ? job->spec.jar : jar == IDENTITY_CRAWL_JAR ? "crawl" : NULL;
}

bool identity_has_only_jar(const struct job *job)
{
    return identity_jar_name(job) && !job->spec.headers.len && !job_has_login_in_url(job);
}

void identity_note_cookies(struct job *job, struct str crawl_cookies)
{
    bool differs = identity_jar(job) == IDENTITY_CHAIN_JAR && (crawl_cookies.len || job->cookies);
    job->flags = differs ? job->flags | JOB_OTHER_COOKIES : job->flags & ~JOB_OTHER_COOKIES;
}

/* Any header counts, since a server may vary its answer by any. */
bool identity_is_crawl(const struct job *job)
{
    return !job->given || !(names_jar(job) || job->spec.headers.len || job->spec.has_body ||
                            job->flags & JOB_OTHER_COOKIES || job_has_login_in_url(job));
}

bool identity_may_be_logged_in(const struct job *job, const struct settings *settings)
{
    return settings->has_credentials || settings->login || settings->cookies_file ||
           strcmp(spec_method(&job->spec), "GET") != 0 || !identity_is_crawl(job);
}

bool identity_is_private(const struct job *job)
{
    return job->spec.reply_to && (!job_is_get(job) || !identity_is_crawl(job));
}

bool identity_may_be_stored(const struct job *job)
{
    const struct spec *spec = &job->spec;
    return !job->cookies &&
           (!job->given || !(strcmp(spec_method(spec), "GET") != 0 || spec->headers.len ||
                             spec->has_body || spec->reply_to || spec->host_count ||
                             job->flags & JOB_LOGIN || job_has_login_in_url(job)));
}

static uint64_t mix(uint64_t digest, struct str bytes)
{
    return XXH3_64bits_withSeed(bytes.ptr, bytes.len, digest);
}

/* The store's digest leaves out the secrets, since a short password could be guessed from it. */
static uint64_t digest_of(const struct job *job, bool with_secrets)
{
    uint64_t digest = mix(0, names_jar(job) ? str_of(job->spec.jar) : STR_NONE);
    struct str rest = buf_str(&job->spec.headers);
    for (struct str name, value; header_next(&rest, &name, &value);) {
        digest = mix(mix(digest, name), with_secrets || !header_is_secret(name) ? value : STR_NONE);
    }
    if (job_has_login_in_url(job)) {
        struct str url = str_of(job->spec.url);
        digest = mix(digest, with_secrets ? str_head(url, str_find(url, '@')) : STR("@"));
    }
    return digest;
}

uint64_t identity_digest(const struct job *job)
{
    return digest_of(job, true) + (identity_jar_name(job) ? 0 : (uint64_t)job->push_id + 1);
}

int64_t identity_row(const struct job *job)
{
    const struct spec *spec = &job->spec;
    if (!job_is_get(job) || job->flags & JOB_LOGIN || spec->id.ptr ||
        (job->chain && job_owns_hops(job))) {
        return job->push_id + (int64_t)job_hops(job) + 1;
    }
    return identity_is_crawl(job) ? 0 : (int64_t)(digest_of(job, false) >> 1 | 1);
}

uint64_t identity_fingerprint(const struct job *job)
{
    return url_fingerprint(&job->url) ^ (identity_is_crawl(job) ? 0 : digest_of(job, true));
}

static bool is_within(const char *href, const struct url *origin)
{
    return str_equal(str_head(str_of(href), origin->path_at + 1),
                     str_head(url_href(origin), origin->path_at + 1));
}

/* A job's root lies in the origin of its seed, unless the seed's redirect has moved it. */
static bool has_unnamed_root(const struct job *job)
{
    if (job->flags & JOB_UNNAMED_ROOT || job->parent || !job->chain) {
        return job->flags & JOB_UNNAMED_ROOT;
    }
    struct url first = {0};
    job_first_url(job, &first);
    bool has_moved = !is_within(job->root, &first);
    url_clear(&first);
    return has_moved;
}

bool identity_has_named(const struct job *job, const struct url *target)
{
    return job_uses_hosts(job) || (is_within(job->root, target) && !has_unnamed_root(job));
}

/* A seed's hop comes again in the next round as a job of its own, which must not pass for a seed.
 */
int64_t identity_lasting_flags(const struct job *job)
{
    bool is_unnamed = job->parent ? has_unnamed_root(job) : !identity_has_named(job, &job->url);
    return is_unnamed ? JOB_UNNAMED_ROOT : 0;
}

static void add_authorization(struct buf *headers, const char *scheme, struct str credentials)
{
    struct buf value = {0};
    buf_printf(&value, "%s ", scheme);
    if (strcmp(scheme, "Basic") == 0) {
        text_add_base64(&value, credentials);
    } else {
        buf_add(&value, credentials);
    }
    header_add(headers, STR("Authorization"), buf_str(&value));
    buf_clear(&value);
}

static void add_job_headers(const struct job *job, struct buf *headers)
{
    bool has_left = job->flags & JOB_CROSS_ORIGIN;
    struct str rest = buf_str(&job->spec.headers);
    for (struct str name, value; header_next(&rest, &name, &value);) {
        if (!(has_left && (header_is_secret(name) || str_is_nocase(name, "Host"))) &&
            !(job->flags & JOB_BECAME_GET && str_starts_nocase(name, "Content-"))) {
            header_add(headers, name, value);
        }
    }
    char *login = has_left ? NULL : job_login_in_url(job);
    if (login && !header_find(buf_str(headers), "Authorization").ptr) {
        add_authorization(headers, "Basic", str_of(login));
    }
    free(login);
}

static bool has_redirected_to_another_port(const struct job *job)
{
    if (!(job->flags & JOB_CROSS_ORIGIN)) {
        return false;
    }
    struct url first = {0};
    job_first_url(job, &first);
    bool is_upgrade = first.port == 80 && job->url.https && job->url.port == 443;
    bool has_left = str_equal(url_host(&first), url_host(&job->url)) && !is_upgrade &&
                    !str_equal(url_origin(&first), url_origin(&job->url));
    url_clear(&first);
    return has_left;
}

/* A credential that names a host without a port goes to any of its ports over https, but in clear
 * text only to an origin that was named. No redirect carries it to another port. */
static enum settings_reach reach_of(const struct job *job, const struct url *target)
{
    return has_redirected_to_another_port(job)                ? SETTINGS_BY_PORT
           : target->https || identity_has_named(job, target) ? SETTINGS_BY_HOST
                                                              : SETTINGS_BY_STAR;
}

/* Adds the values of `header` that `overrides` has no header for. */
static void add_header_values(struct buf *headers, const json_t *values, struct str overrides,
                              bool with_secrets)
{
    for (size_t i = 0; i < json_array_size(values); i++) {
        struct str value = str_of(json_string_value(json_array_get(values, i)));
        char *name = str_dup(str_cut(&value, ':'));
        if ((with_secrets || !header_is_secret(str_of(name))) &&
            !header_find(overrides, name).ptr) {
            header_add(headers, str_of(name), str_trim(value));
        }
        free(name);
    }
}

static void add_crawl_headers(const struct job *job, const struct settings *settings,
                              const struct url *target, struct str own, struct buf *headers)
{
    static const char *const LOGINS[][2] = {{"basic-auth", "Basic"}, {"bearer-token", "Bearer"}};
    enum settings_reach reach = reach_of(job, target);
    const json_t *allowed = settings_credential(settings, "header", target, reach);
    add_header_values(headers,
                      allowed ? allowed
                              : settings_credential(settings, "header", target, SETTINGS_BY_HOST),
                      own, allowed != NULL);
    for (size_t i = 0; i < COUNT_OF(LOGINS); i++) {
        const json_t *values = settings_credential(settings, LOGINS[i][0], target, reach);
        if (values && !header_find(own, "Authorization").ptr &&
            !header_find(buf_str(headers), "Authorization").ptr) {
            add_authorization(headers, LOGINS[i][1],
                              str_of(json_string_value(json_array_get(values, 0))));
        }
    }
}

void identity_add_headers(const struct job *job, const struct settings *settings,
                          const struct url *target, struct buf *headers)
{
    struct buf own = {0};
    add_job_headers(job, &own);
    if (settings->has_credentials && (job->parent || !(job->flags & JOB_RESOURCE))) {
        add_crawl_headers(job, settings, target, buf_str(&own), headers);
    }
    buf_add(headers, buf_str(&own));
    buf_clear(&own);
}

/* A resource has a parent only if it may have the crawl's credentials. */
bool identity_lend(const struct job *page, struct job *resource, struct buf *headers)
{
    bool is_own = str_equal(url_origin(&page->url), url_origin(&resource->url)) &&
                  !has_redirected_to_another_port(page);
    resource->flags =
        JOB_RESOURCE | (identity_has_named(page, &resource->url) ? 0 : JOB_UNNAMED_ROOT);
    resource->depth = page->depth + 1;
    resource->root = str_dup(job_usual_root(&resource->url));
    if (is_own) {
        resource->parent = str_dup(url_href(&page->url));
        add_job_headers(page, headers);
    }
    return is_own;
}

void identity_take_back(struct job *link)
{
    if (link->given) {
        job_set_given(link, NULL, &(struct error){0});
    }
}

void identity_pass_on(const struct job *job, struct job *link)
{
    link->flags |= has_unnamed_root(job) ? JOB_UNNAMED_ROOT : 0;
    identity_take_back(link);
    bool has_login = job->given && job_has_login_in_url(job) && !(job->flags & JOB_CROSS_ORIGIN) &&
                     str_equal(url_origin(&job->url), url_origin(&link->url));
    if (has_login || names_jar(job)) {
        struct buf given = {0};
        buf_add_char(&given, '{');
        json_text_put_string(&given, "url",
                             has_login ? str_of(job->spec.url) : url_href(&link->url));
        json_text_put_string(&given, "jar", str_of(job->spec.jar));
        buf_add_char(&given, '}');
        job_set_given(link, buf_take(&given), &(struct error){0});
    }
}
