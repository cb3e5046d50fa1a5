#include "common/core/settings/setting_edits.h"

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/job/record.h"

enum {
    MOST_BOUND_ORIGINS = 20000
};

static json_t *child_of(json_t *parent, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(parent, key)) {
        json_object_set_new(parent, key, make());
    }
    return json_object_get(parent, key);
}

bool setting_edits_add(json_t *edits, const char *host, struct str name, struct str value,
                       struct error *err)
{
    const struct setting *setting = setting_find(name, err);
    int64_t ignored;
    value = str_trim(value);
    if (!setting || (value.len && !setting_parse(setting, value, &ignored, err))) {
        return false;
    }
    if (*host && !(setting->traits & SETTING_PER_HOST)) {
        return error_set(err, "%s applies to the whole crawl, not to one host", setting->name);
    }
    if (!text_is_utf8(value)) {
        return error_set(err, "%s is not valid UTF-8", setting->name);
    }
    json_t *values = child_of(child_of(edits, host, json_object), setting->name, json_array);
    const char *earlier = json_string_value(json_array_get(values, 0));
    json_t *added = setting->type == SETTING_KEEP && earlier
                        ? json_sprintf("%s,%.*s", earlier, STR_ARG(value))
                        : json_stringn(value.len ? value.ptr : "", value.len);
    if (setting->type != SETTING_LIST || !value.len) {
        json_array_clear(values);
    }
    if (value.len) {
        json_array_append(values, added);
    }
    json_decref(added);
    return true;
}

void setting_edits_override(json_t *edits, const json_t *later)
{
    json_object_update_recursive(edits, (json_t *)later);
}

void setting_edits_keep_also(json_t *edits, const struct settings *current, const char *key)
{
    struct error ignored;
    enum record_key wanted;
    if (current && !json_object_get(json_object_get(edits, ""), "keep")) {
        const json_t *kept = json_object_get(json_object_get(current->document, ""), "keep");
        if (record_key_find(str_of(key), &wanted) && current->keep & RECORD_BIT(wanted)) {
            return;
        }
        setting_edits_add(edits, "", STR("keep"),
                          str_of(json_string_value(json_array_get(kept, 0))), &ignored);
    }
    setting_edits_add(edits, "", STR("keep"), str_of(key), &ignored);
}

void setting_edits_add_origin(json_t *origins, const struct url *url, json_t *value)
{
    for (int as_https = url->https; as_https <= 1; as_https++) {
        char *key = settings_origin_key(url, as_https);
        if (!json_object_get(origins, key)) {
            json_object_set(origins, key, value);
        }
        free(key);
    }
}

bool setting_edits_bind(json_t *edits, const json_t *origins, struct error *err)
{
    for (size_t i = 0; i < SETTING_TABLE_SIZE; i++) {
        const char *name = SETTING_TABLE[i].name;
        json_t *values = json_object_get(json_object_get(edits, ""), name);
        if (!(SETTING_TABLE[i].traits & SETTING_BOUND) || !json_array_size(values)) {
            continue;
        }
        if (json_object_size(origins) == 0 || json_object_size(origins) > MOST_BOUND_ORIGINS) {
            return error_set(err,
                             "%s must name the host that gets it, or '*' for all: use "
                             "trawl config --host H, or hosts: in crawl.yaml",
                             name);
        }
        const char *origin;
        json_t *ignored;
        json_object_foreach ((json_t *)origins, origin, ignored) {
            json_t *bound = json_pack("{s{sO}}", origin, name, values);
            setting_edits_override(edits, bound);
            json_decref(bound);
        }
        json_object_del(json_object_get(edits, ""), name);
    }
    return true;
}

/* What is set for a host replaces what had been bound to a seed on it, which would otherwise win.
 */
static void unbind(json_t *document, const char *host, json_t *edited)
{
    const char *key;
    json_t *section;
    void *next;
    json_object_foreach_safe(document, next, key, section)
    {
        if (settings_key_is_origin_of(str_of(key), str_of(host))) {
            const char *name;
            json_t *ignored;
            json_object_foreach (edited, name, ignored) {
                json_object_del(section, name);
            }
            if (json_object_size(section) == 0) {
                json_object_del(document, key);
            }
        }
    }
}

static void merge(json_t *document, const json_t *edits)
{
    const char *host;
    json_t *edited;
    json_object_foreach (json_object_size(document) ? (json_t *)edits : NULL, host, edited) {
        if (*host && !strstr(host, "://")) {
            unbind(document, host, edited);
        }
    }
    json_object_foreach ((json_t *)edits, host, edited) {
        json_t *section = child_of(document, host, json_object);
        const char *name;
        json_t *values;
        json_object_foreach (edited, name, values) {
            if (json_array_size(values)) {
                json_object_set(section, name, values);
            } else {
                json_object_del(section, name);
            }
        }
        if (json_object_size(section) == 0) {
            json_object_del(document, host);
        }
    }
}

/* Slots and delays are kept for a whole site, so a host or port within a site cannot have its
 * own. */
static bool check_paces(const struct settings *settings, struct error *err)
{
    static const char *const PACES[] = {"host-connections", "delay",  "rate",
                                        "robots",           "window", "max-outage"};
    const char *key;
    json_t *section;
    json_object_foreach (settings->document, key, section) {
        struct str site = settings_site_of_key(settings, str_of(key));
        for (size_t i = 0; i < COUNT_OF(PACES) && !str_is(site, key); i++) {
            if (json_object_get(section, PACES[i])) {
                return error_set(err,
                                 "%s counts as part of %.*s for politeness, so set %s for that",
                                 key, STR_ARG(site), PACES[i]);
            }
        }
    }
    return true;
}

static bool check_required(const struct settings *settings, struct error *err)
{
    for (size_t i = 0; i < json_array_size(settings->required); i++) {
        const char *name = json_string_value(json_array_get(settings->required, i));
        char *as_key = mem_printf("\"%s\":", name);
        bool exists = settings->rules && strstr(settings->rules, as_key);
        free(as_key);
        for (size_t j = 0; j < json_array_size(settings->fields); j++) {
            const char *field = json_string_value(json_array_get(settings->fields, j));
            exists |= str_is(str_trim((struct str){field, strcspn(field, "[=")}), name);
        }
        if (!exists) {
            return error_set(err, "require names \"%s\", but no field has that name", name);
        }
    }
    return true;
}

struct settings *setting_edits_compile(const struct settings *current, const json_t *edits,
                                       struct error *err)
{
    json_t *document = current ? json_deep_copy(current->document) : json_object();
    merge(document, edits);
    struct settings *settings = settings_new(document, err);
    json_decref(document);
    if (settings && !(check_paces(settings, err) && (!current || check_required(settings, err)))) {
        settings_release(settings);
        return NULL;
    }
    return settings;
}
