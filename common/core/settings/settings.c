#include "common/core/settings/settings.h"

#include <xxhash.h>

#include "common/core/base/mem.h"
#include "common/core/job/record.h"
#include "common/core/url/domain.h"

static struct str string_of(const json_t *string)
{
    return (struct str){json_string_value(string), json_string_length(string)};
}

static bool fill(struct settings *settings, const struct setting *setting, const json_t *values,
                 struct error *err)
{
    void *field = (char *)settings + setting->offset;
    struct str text = values ? string_of(json_array_get(values, 0)) : str_of(setting->initial);
    int64_t number;
    if (!setting_parse(setting, text, &number, err)) {
        return false;
    }
    if (setting->type == SETTING_LIST) {
        *(const json_t **)field = values;
    } else if (setting->type == SETTING_TEXT) {
        *(const char **)field = text.len ? text.ptr : NULL;
    } else {
        *(int64_t *)field = number;
    }
    return true;
}

static bool apply(struct settings *settings, const json_t *section, bool with_defaults,
                  struct error *err)
{
    for (size_t i = 0; i < SETTING_TABLE_SIZE; i++) {
        const json_t *values = json_object_get(section, SETTING_TABLE[i].name);
        if ((values || with_defaults) && !fill(settings, &SETTING_TABLE[i], values, err)) {
            return false;
        }
    }
    settings->delay_is_set |= json_object_get(section, "delay") != NULL;
    return true;
}

static struct str without_port(struct str key)
{
    const char *colon = memrchr(key.ptr, ':', key.len);
    return colon && !str_ends(key, "]") ? str_head(key, (size_t)(colon - key.ptr)) : key;
}

/* Applies each section that covers `key`, widest first, so that the narrowest wins. */
static bool apply_overrides(struct settings *host, struct str key, struct error *err)
{
    struct str name = without_port(key);
    struct str sections[] = {STR("*"), settings_site(host, name), name, key};
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const json_t *section = json_object_getn(host->document, sections[i].ptr, sections[i].len);
        if (!apply(host, section, false, err)) {
            return error_wrap(err, "host %.*s", STR_ARG(key));
        }
    }
    return true;
}

static bool has_credential(const json_t *section)
{
    for (size_t i = 0; i < SETTING_TABLE_SIZE; i++) {
        if (SETTING_TABLE[i].traits & SETTING_BOUND &&
            json_object_get(section, SETTING_TABLE[i].name)) {
            return true;
        }
    }
    return false;
}

static bool compile_hosts(struct settings *settings, struct error *err)
{
    const char *key;
    json_t *section;
    settings->hosts = mem_resize(NULL, json_object_size(settings->document), sizeof *settings);
    json_object_foreach (settings->document, key, section) {
        size_t index = json_object_size(settings->host_index);
        settings->has_credentials |= has_credential(section);
        if (!*key || strstr(key, "://")) {
            continue;
        }
        settings->hosts[index] = *settings;
        if (!apply_overrides(&settings->hosts[index], str_of(key), err)) {
            return false;
        }
        json_object_set_new(settings->host_index, key, json_integer((json_int_t)index));
    }
    return true;
}

static uint64_t digest_list(const json_t *list, uint64_t digest)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct str spec = string_of(json_array_get(list, i));
        digest = XXH3_64bits_withSeed(spec.ptr, spec.len, digest);
    }
    return digest;
}

static uint64_t digest_name(const char *name, uint64_t digest)
{
    return XXH3_64bits_withSeed(name, strlen(name), digest);
}

/* A stored format, since rows keep it. So a setting that is added here must leave the digest as it
 * is while it has its default. */
/* A sum, so that the order of the document's keys makes no difference. */
static uint64_t digest_rendering(json_t *document)
{
    static const char *const NAMES[] = {"render", "render-wait", "render-click", "render-scroll"};
    uint64_t sum = 0;
    const char *key;
    json_t *values;
    json_object_foreach (document, key, values) {
        for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
            const json_t *list = json_object_get(values, NAMES[i]);
            struct str value = str_of(json_string_value(json_array_get(list, 0)));
            if (value.len && (*key || !str_is(value, "off"))) {
                sum += digest_list(list, digest_name(key, i));
            }
        }
    }
    return sum;
}

static int64_t digest_of(const struct settings *settings)
{
    const int first_kept_bit = 22; /* however many other keys a record has */
    uint64_t kept = (uint64_t)settings->keep >> RECORD_FIRST_EXTRA << first_kept_bit;
    uint64_t digest = XXH3_64bits_withSeed(settings->rules, str_of(settings->rules).len, kept);
    digest = digest_list(settings->field_types, digest_list(settings->fields, digest));
    if (json_array_size(settings->content)) {
        digest = digest_list(settings->content, digest_name("(content)", digest));
    }
    if (json_array_size(settings->content_exclude)) {
        digest = digest_list(settings->content_exclude, digest_name("(content-exclude)", digest));
    }
    if (!settings->markdown_links) {
        digest = digest_name("(markdown-links)", digest);
    }
    if (settings->check_links) {
        digest =
            digest_name(settings->check_fragments ? "(check-fragments)" : "(check-links)", digest);
    }
    return (int64_t)((digest + settings->render_digest) >> 33 | 1);
}

struct settings *settings_new(json_t *document, struct error *err)
{
    struct settings *settings = mem_new(sizeof *settings);
    settings->references = 1;
    settings->document = document ? json_incref(document) : json_object();
    settings->host_index = json_object();
    bool valid = apply(settings, json_object_get(document, ""), true, err) &&
                 settings_patterns_compile(&settings->included, settings->include, err) &&
                 settings_patterns_compile(&settings->excluded, settings->exclude, err) &&
                 settings_patterns_compile(&settings->downloaded, settings->download, err);
    if (settings->check_links) {
        settings->assets = true;
        settings->keep |= RECORD_BIT(RECORD_LINKS);
    }
    settings->round = 1;
    settings->render_digest = digest_rendering(settings->document);
    settings->settings_digest = digest_of(settings);
    if (!valid || !compile_hosts(settings, err)) {
        settings_release(settings);
        return NULL;
    }
    return settings;
}

struct settings *settings_retain(struct settings *settings)
{
    settings->references++;
    return settings;
}

void settings_release(struct settings *settings)
{
    if (settings && --settings->references == 0) {
        settings_patterns_clear(&settings->included);
        settings_patterns_clear(&settings->excluded);
        settings_patterns_clear(&settings->downloaded);
        json_decref(settings->document);
        json_decref(settings->host_index);
        free(settings->hosts);
        free(settings);
    }
}

const struct settings *settings_for_key(const struct settings *settings, struct str key)
{
    if (json_object_size(settings->host_index) == 0) {
        return settings;
    }
    struct str name = without_port(key);
    struct str keys[] = {key, name, settings_site(settings, name), STR("*")};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *index = json_object_getn(settings->host_index, keys[i].ptr, keys[i].len);
        if (index) {
            return &settings->hosts[json_integer_value(index)];
        }
    }
    return settings;
}

const struct settings *settings_for_url(const struct settings *settings, const struct url *url)
{
    if (json_object_size(settings->host_index) == 0) {
        return settings;
    }
    char *key = mem_printf("%.*s:%d", STR_ARG(url_host(url)), url->port);
    const struct settings *found = settings_for_key(settings, str_of(key));
    free(key);
    return found;
}

char *settings_origin_key(const struct url *url, bool as_https)
{
    int port = as_https && !url->https && url->port == 80 ? 443 : url->port;
    return mem_printf("http%s://%.*s:%d", url->https || as_https ? "s" : "", STR_ARG(url_host(url)),
                      port);
}

bool settings_key_is_origin_of(struct str key, struct str host)
{
    str_cut(&key, '/');
    struct str authority = str_skip(key, 1);
    return key.ptr && (str_equal(authority, host) || str_equal(without_port(authority), host));
}

const json_t *settings_credential(const struct settings *settings, const char *name,
                                  const struct url *url, enum settings_reach reach)
{
    char *origin = settings_origin_key(url, false);
    const struct {
        struct str key;
        enum settings_reach reach;
    } keys[] = {
        {str_of(origin), SETTINGS_BY_PORT},
        {str_of(strstr(origin, "//") + 2), SETTINGS_BY_PORT},
        {url_host(url), SETTINGS_BY_HOST},
        {settings_site(settings, url_host(url)), SETTINGS_BY_HOST},
        {STR("*"), SETTINGS_BY_STAR},
    };
    const json_t *values = NULL;
    for (size_t i = 0; i < COUNT_OF(keys) && !values; i++) {
        const json_t *section =
            json_object_getn(settings->document, keys[i].key.ptr, keys[i].key.len);
        values = keys[i].reach <= reach ? json_object_get(section, name) : NULL;
    }
    free(origin);
    return values;
}

struct str settings_site(const struct settings *settings, struct str host)
{
    /* "example.org." is the same server as "example.org". */
    host.len -= host.len > 1 && str_ends(host, ".");
    return settings->politeness_key == POLITENESS_DOMAIN ? domain_registered(host) : host;
}

struct str settings_site_of_key(const struct settings *settings, struct str key)
{
    return settings_site(settings, without_port(key));
}

int64_t settings_delay_ms(const struct settings *settings)
{
    return settings->interval_us != SETTING_NONE && !settings->delay_is_set ? 0
                                                                            : settings->delay_ms;
}

bool settings_obeys_nofollow(const struct settings *settings)
{
    return settings->nofollow == NOFOLLOW_AS_ROBOTS ? settings->robots == ROBOTS_OBEY
                                                    : settings->nofollow == NOFOLLOW_OBEY;
}

const char *settings_store_key(const struct settings *settings, const char *crawl_name)
{
    const json_t *key =
        json_object_get(json_object_get(settings->document, ""), SETTINGS_STORE_KEY);
    return key ? json_string_value(json_array_get(key, 0)) : crawl_name;
}

bool settings_are_of_folder(const struct settings *settings)
{
    return settings_store_key(settings, NULL) != NULL;
}

struct str settings_agent_token(const struct settings *settings)
{
    return (struct str){settings->agent, strcspn(settings->agent, "/ ")};
}
