#include "common/core/settings/secrets.h"

#include "common/core/base/buf.h"

enum {
    MOST_DESCRIBED = 5
};

/* The file's name is no secret, but it stands for the cookies that were imported from it. */
static bool is_secret(const struct setting *setting)
{
    return setting->traits & SETTING_SECRET || strcmp(setting->name, "cookies-file") == 0;
}

json_t *secrets_remove(json_t *document)
{
    json_t *names = json_object();
    const char *key;
    json_t *section;
    void *next;
    json_object_foreach_safe(document, next, key, section)
    {
        for (size_t i = 0; i < SETTING_TABLE_SIZE; i++) {
            const char *name = SETTING_TABLE[i].name;
            if (is_secret(&SETTING_TABLE[i]) && json_object_del(section, name) == 0) {
                json_t *one = json_pack("{s{sb}}", key, name, true);
                json_object_update_recursive(names, one);
                json_decref(one);
            }
        }
        if (json_object_size(section) == 0) {
            json_object_del(document, key);
        }
    }
    return names;
}

/* A key is "", "*", a host, a host and port, or an origin. */
static struct str host_of(const char *key)
{
    struct str host = str_of(strstr(key, "://") ? strstr(key, "://") + 3 : key);
    const char *colon = memrchr(host.ptr, ':', host.len);
    return colon && !str_ends(host, "]") ? str_head(host, (size_t)(colon - host.ptr)) : host;
}

/* Returns the sections of `given` by their hosts. */
static json_t *index_by_host(const json_t *given)
{
    json_t *hosts = json_object();
    const char *key;
    json_t *section;
    json_object_foreach ((json_t *)given, key, section) {
        struct str host = host_of(key);
        if (!json_object_getn(hosts, host.ptr, host.len)) {
            json_object_setn_new(hosts, host.ptr, host.len, json_object());
        }
        json_object_update(json_object_getn(hosts, host.ptr, host.len), section);
    }
    return hosts;
}

void secrets_strike(json_t *names, const json_t *given)
{
    json_t *hosts = index_by_host(given);
    const char *key;
    json_t *section;
    void *next;
    json_object_foreach_safe(names, next, key, section)
    {
        const struct str covering[] = {host_of(key), STR(""), STR("*")};
        for (size_t i = 0; i < sizeof covering / sizeof *covering; i++) {
            const char *name;
            json_t *ignored;
            json_object_foreach (json_object_getn(hosts, covering[i].ptr, covering[i].len), name,
                                 ignored) {
                json_object_del(section, name);
            }
        }
        if (json_object_size(section) == 0) {
            json_object_del(names, key);
        }
    }
    json_decref(hosts);
}

json_t *secrets_origins_of_sole_host(const json_t *names)
{
    json_t *origins = json_object();
    const char *key;
    json_t *section;
    json_object_foreach ((json_t *)names, key, section) {
        if (*key && strcmp(key, "*") != 0) {
            json_object_set(origins, key, section);
        }
    }
    json_t *hosts = index_by_host(origins);
    if (json_object_size(hosts) > 1) {
        json_object_clear(origins);
    }
    json_decref(hosts);
    return origins;
}

char *secrets_describe(const json_t *names)
{
    json_t *hosts = index_by_host(names);
    struct buf text = {0};
    size_t count = 0;
    const char *host;
    json_t *section;
    json_object_foreach (hosts, host, section) {
        const char *name;
        json_t *ignored;
        json_object_foreach (section, name, ignored) {
            if (count++ < MOST_DESCRIBED) {
                buf_printf(&text, "%s%s%s%s", text.len ? ", " : "", name, *host ? " for " : "",
                           host);
            }
        }
    }
    buf_add_text(&text, count > MOST_DESCRIBED ? " and more" : "");
    json_decref(hosts);
    return buf_take(&text);
}
