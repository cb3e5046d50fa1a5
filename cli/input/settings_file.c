#include "cli/input/settings_file.h"

#include "cli/input/crawl_file.h"
#include "cli/input/settings_check.h"
#include "cli/input/user_text.h"
#include "cli/input/variables.h"
#include "cli/input/yaml_source.h"
#include "common/core/base/mem.h"
#include "common/core/base/suggest.h"
#include "common/io/file.h"

struct reading {
    const char *path;
    struct buf bytes;
    json_t *edits;
};

static bool note_text(json_t *edits, const char *host, const char *name, const json_t *value,
                      struct error *err)
{
    if (!json_is_string(value) && !json_is_null(value)) {
        return error_set(err, "%s needs plain text here; put it in quotes", name);
    }
    return setting_edits_add(edits, host, str_of(name), str_of(json_string_value(value)), err);
}

/* `field`, `field-type` and `header` read naturally as mappings. */
static bool note_mapping(json_t *edits, const char *host, const char *name, json_t *mapping,
                         struct error *err)
{
    const char *key;
    json_t *value;
    json_object_foreach (mapping, key, value) {
        if (!json_is_string(value)) {
            return error_set(err, "%s: the value of %s must be text; put it in quotes", name, key);
        }
        char *text = mem_printf("%s%s%s", key, strcmp(name, "header") == 0 ? ": " : "=",
                                json_string_value(value));
        bool ok = setting_edits_add(edits, host, str_of(name), str_of(text), err);
        free(text);
        if (!ok) {
            return false;
        }
    }
    return true;
}

static bool note_item(json_t *edits, const char *host, const char *name, json_t *value,
                      struct error *err)
{
    return json_is_object(value) &&
                   (str_starts(str_of(name), "field") || strcmp(name, "header") == 0)
               ? note_mapping(edits, host, name, value, err)
               : note_text(edits, host, name, value, err);
}

static bool note_joined(json_t *edits, const char *host, const char *name, json_t *value,
                        struct error *err)
{
    struct buf text = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(value); i++) {
        const json_t *item = json_array_get(value, i);
        ok = json_is_string(item) || json_is_null(item) ||
             error_set(err, "%s takes a list of plain words", name);
        buf_add_text(&text, text.len && json_is_string(item) ? "," : "");
        buf_add_text(&text, json_string_value(item));
    }
    ok = ok && setting_edits_add(edits, host, str_of(name), buf_str(&text), err);
    buf_clear(&text);
    return ok;
}

static bool note_setting(json_t *edits, const char *host, const char *name, json_t *value,
                         struct error *err)
{
    static const char *const SECTIONS[] = {"seeds", "hosts"};
    const struct setting *setting = setting_find(str_of(name), err);
    if (!setting) {
        return suggest_nearest(str_of(name), SECTIONS, COUNT_OF(SECTIONS)) &&
               suggest_error(err, "key", str_of(name), SECTIONS, COUNT_OF(SECTIONS));
    }
    if (setting->traits & SETTING_SECRET && !variables_expand(value, err)) {
        return error_wrap(err, "%s", name);
    }
    if ((strcmp(name, "rules") == 0 && !json_is_null(value)) ||
        (strcmp(name, "login") == 0 && json_is_object(value))) {
        char *json = mem_check(json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY));
        bool ok = setting_edits_add(edits, host, str_of(name), str_of(json), err);
        free(json);
        return ok;
    }
    if (json_is_array(value) && strchr(setting->value, ',')) {
        return note_joined(edits, host, name, value, err);
    }
    if (!json_is_array(value) || setting->type != SETTING_LIST) {
        return note_item(edits, host, name, value, err);
    }
    bool ok = setting_edits_add(edits, host, str_of(name), STR_NONE, err);
    for (size_t i = 0; ok && i < json_array_size(value); i++) {
        json_t *item = json_array_get(value, i);
        ok = json_is_null(item) || note_item(edits, host, name, item, err);
    }
    return ok;
}

/* They are checked again with all the settings, but only here is their line known. */
static bool check_selectors(const json_t *edits, const char *name, struct error *err)
{
    if (strcmp(name, "field") != 0 && strcmp(name, "rules") != 0 &&
        !str_starts(str_of(name), "content")) {
        return true;
    }
    json_t *values = json_object_get(json_object_get(edits, ""), name);
    json_t *alone = mem_check(json_pack("{s{sO*}}", "", name, values));
    struct settings *settings = settings_check_apply(NULL, alone, err);
    bool ok = settings != NULL;
    settings_release(settings);
    json_decref(alone);
    return ok;
}

static bool blame(const struct reading *reading, const char *host, const char *key,
                  struct error *err)
{
    return error_wrap(err, "%s, line %d", reading->path,
                      crawl_file_line(buf_str(&reading->bytes), host, key));
}

static bool read_host(struct reading *reading, const char *written, json_t *section,
                      struct error *err)
{
    char *host =
        strcmp(written, "*") == 0 ? mem_strdup("*") : user_text_parse_host(written, true, err);
    bool ok =
        host && (json_is_object(section) || error_set(err, "%s needs settings under it", written));
    const char *name = "";
    for (void *at = json_object_iter(section); ok && at; at = json_object_iter_next(section, at)) {
        name = json_object_iter_key(at);
        ok = note_setting(reading->edits, host, name, json_object_iter_value(at), err);
    }
    free(host);
    return ok || blame(reading, written, name, err);
}

static bool read_hosts(struct reading *reading, json_t *hosts, struct error *err)
{
    const char *host;
    json_t *section;
    if (!json_is_object(hosts) && !json_is_null(hosts)) {
        error_set(err, "hosts maps each host to its own settings");
        return blame(reading, NULL, "hosts", err);
    }
    json_object_foreach (hosts, host, section) {
        if (!read_host(reading, host, section, err)) {
            return false;
        }
    }
    return true;
}

static void read_seeds(const struct reading *reading, const json_t *list, struct seeds *seeds)
{
    size_t count = json_is_array(list) ? json_array_size(list) : !json_is_null(list);
    for (size_t i = 0; i < count; i++) {
        const json_t *seed = json_is_array(list) ? json_array_get(list, i) : list;
        char *where = mem_printf("%s, seed %zu", reading->path, i + 1);
        seeds_add(seeds, json_is_string(seed) ? str_of(json_string_value(seed)) : STR(""), where);
        free(where);
    }
}

static bool read_document(struct reading *reading, json_t *document, struct seeds *seeds,
                          struct error *err)
{
    const char *key;
    json_t *value;
    json_object_foreach (document, key, value) {
        if (strcmp(key, "hosts") == 0) {
            if (!read_hosts(reading, value, err)) {
                return false;
            }
        } else if (strcmp(key, "seeds") != 0) {
            if (!note_setting(reading->edits, "", key, value, err) ||
                !check_selectors(reading->edits, key, err)) {
                return blame(reading, NULL, key, err);
            }
        } else if (seeds) {
            read_seeds(reading, value, seeds);
        }
    }
    return true;
}

bool settings_file_read(const char *path, json_t *edits, struct seeds *seeds, struct error *err)
{
    struct reading reading = {.path = path, .edits = edits};
    json_t *document = NULL;
    bool ok = file_read(path, YAML_SOURCE_MAX_BYTES, &reading.bytes, err);
    if (ok) {
        document = crawl_file_read(buf_str(&reading.bytes), err);
        ok = document ? read_document(&reading, document, seeds, err) : error_wrap(err, "%s", path);
    }
    json_decref(document);
    buf_clear(&reading.bytes);
    return ok;
}
