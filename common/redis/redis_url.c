#include "common/redis/redis_url.h"

#include "common/core/base/mem.h"
#include "common/core/url/url.h"

static const struct {
    const char *suffix, *default_port, *form;
} KINDS[] = {
    [REDIS_URL_SINGLE] = {"", "6379", "redis://[user:password@]host:port/db or unix:PATH"},
    [REDIS_URL_CLUSTER] = {"+cluster", "6379",
                           "redis+cluster://[user:password@]host:port[,host:port...]"},
    [REDIS_URL_SENTINEL] =
        {"+sentinel", "26379",
         "redis+sentinel://[user:password@]host:port[,host:port...]/MASTER[/db]"},
};

static char *decoded(struct str text)
{
    struct buf out = {0};
    if (!text.len) {
        return NULL;
    }
    url_add_decoded(&out, text);
    return buf_take(&out);
}

static bool refuse_form(const struct redis_url *url, struct error *err)
{
    return error_set(err, "--redis must be %s", KINDS[url->kind].form);
}

static bool parse_scheme(struct redis_url *url, struct str scheme, bool *is_secure)
{
    *is_secure = str_starts(scheme, "rediss");
    struct str suffix = str_skip(scheme, strlen("redis") + *is_secure);
    for (size_t kind = 0; str_starts(scheme, "redis") && kind < COUNT_OF(KINDS); kind++) {
        if (str_is(suffix, KINDS[kind].suffix)) {
            url->kind = (enum redis_url_kind)kind;
            return true;
        }
    }
    return false;
}

/* Returns what follows them. */
static struct str parse_credentials(struct credentials *login, struct str rest)
{
    const char *at = memrchr(rest.ptr, '@', rest.len);
    if (!at) {
        return rest;
    }
    struct str userinfo = str_head(rest, (size_t)(at - rest.ptr));
    rest = str_skip(rest, userinfo.len + 1);
    struct str first = str_cut(&userinfo, ':');
    login->user = userinfo.ptr ? decoded(first) : NULL;
    login->password = decoded(userinfo.ptr ? userinfo : first);
    return rest;
}

static bool parse_place(struct redis_url *url, struct str path)
{
    for (struct str hosts = str_cut(&path, '/'); hosts.ptr;) {
        struct server server;
        if (!server_parse(&server, str_cut(&hosts, ','), KINDS[url->kind].default_port) ||
            (hosts.ptr && url->kind == REDIS_URL_SINGLE)) {
            return false;
        }
        server_list_add(url->servers, &server);
    }
    if (url->kind == REDIS_URL_SENTINEL) {
        url->master = decoded(str_cut(&path, '/'));
    }
    return (url->kind != REDIS_URL_SENTINEL || url->master) &&
           (!path.len || (str_to_int(path, &url->database) && url->database >= 0)) &&
           (url->kind != REDIS_URL_CLUSTER || url->database == 0);
}

static bool parse_options(struct redis_url *url, struct str query, struct tls_files *files,
                          struct error *err)
{
    const struct {
        const char *name;
        char **value;
    } options[] = {
        {"ca-file", &files->authorities},
        {"cert-file", &files->certificate},
        {"key-file", &files->key},
        {"sentinel-user", &url->sentinel_login.user},
        {"sentinel-password", &url->sentinel_login.password},
    };
    while (query.len) {
        struct str value = str_cut(&query, '&');
        struct str name = str_cut(&value, '=');
        size_t i = 0;
        while (i < COUNT_OF(options) && !str_is(name, options[i].name)) {
            i++;
        }
        if (i == COUNT_OF(options)) {
            /* The unknown one is not shown, since it may be a piece of a password. */
            return error_set(err,
                             "after a '?', --redis takes only ca-file, cert-file, key-file, "
                             "sentinel-user and sentinel-password; write an '@' there as %%40");
        }
        free(*options[i].value);
        *options[i].value = decoded(value);
    }
    return true;
}

static bool secure(struct redis_url *url, bool is_secure, const struct tls_files *files,
                   struct error *err)
{
    if (!is_secure) {
        return !(files->authorities || files->certificate || files->key) ||
               error_set(err, "--redis names files for TLS, so it must begin with rediss");
    }
    url->trust = tls_trust_new(files, server_list_pick(url->servers).host, err);
    return url->trust != NULL;
}

static bool parse_tcp(struct redis_url *url, struct str rest, struct error *err)
{
    struct str scheme = str_cut(&rest, ':');
    bool is_secure;
    if (!parse_scheme(url, scheme, &is_secure) || !str_starts(rest, "//")) {
        return refuse_form(url, err);
    }
    struct str query = parse_credentials(&url->login, str_skip(rest, 2));
    struct str place = str_cut(&query, '?');
    struct tls_files files = {0};
    url->label = mem_printf("%.*s://%.*s", STR_ARG(scheme), STR_ARG(place));
    bool ok = (parse_place(url, place) || refuse_form(url, err)) &&
              parse_options(url, query, &files, err) && secure(url, is_secure, &files, err);
    free(files.authorities);
    free(files.certificate);
    free(files.key);
    return ok;
}

bool redis_url_parse(struct redis_url *url, struct str text, struct error *err)
{
    *url = (struct redis_url){.servers = server_list_new()};
    if (str_starts(text, "unix:") && text.len > strlen("unix:")) {
        url->label = str_dup(text);
        url->path = str_dup(str_skip(text, str_starts(text, "unix:///") ? 7 : 5));
        return true;
    }
    return parse_tcp(url, text, err);
}

void redis_url_clear(struct redis_url *url)
{
    free(url->path);
    server_list_free(url->servers);
    free(url->master);
    free(url->login.user);
    free(url->login.password);
    free(url->sentinel_login.user);
    free(url->sentinel_login.password);
    tls_trust_free(url->trust);
    free(url->label);
    *url = (struct redis_url){0};
}
