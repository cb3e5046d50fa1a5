#include "cli/report/host_list.h"

#include "cli/input/user_text.h"
#include "cli/report/host_limit.h"
#include "common/core/base/mem.h"
#include "common/queue/control/site_search.h"

enum {
    MOST_OF_A_KIND = 50 /* paused hosts, and again others */
};

struct gathering {
    json_t *by_name;
    json_t *stranger; /* the host that was typed, if Redis has no trace of it */
};

static void on_site(void *context, const struct site_status *site)
{
    struct gathering *gathering = context;
    json_t *host = host_limit_describe(site);
    if (site_status_is_known(site)) {
        json_object_setn_new(gathering->by_name, site->name.ptr, site->name.len, host);
    } else {
        json_decref(gathering->stranger);
        gathering->stranger = host;
    }
}

static int by_waiting(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    json_int_t more = json_integer_value(json_object_get(b, "waiting")) -
                      json_integer_value(json_object_get(a, "waiting"));
    if (more) {
        return more > 0 ? 1 : -1;
    }
    return strcmp(json_string_value(json_object_get(a, "host")),
                  json_string_value(json_object_get(b, "host")));
}

static json_t *compose(json_t *by_name)
{
    json_t **all = mem_resize(NULL, json_object_size(by_name) + 1, sizeof(json_t *));
    json_t *hosts = json_array();
    size_t count = 0;
    size_t counts_by_pause[2] = {0};
    const char *name;
    json_t *host;
    json_object_foreach (by_name, name, host) {
        all[count++] = host;
    }
    qsort(all, count, sizeof(json_t *), by_waiting);
    for (size_t i = 0; i < count; i++) {
        if (++counts_by_pause[json_is_true(json_object_get(all[i], "paused"))] <= MOST_OF_A_KIND) {
            json_array_append(hosts, all[i]);
        }
    }
    free(all);
    return json_pack("{so sb}", "hosts", hosts, "more", json_array_size(hosts) < count);
}

json_t *host_list_read(struct control *control, const char *search, struct error *err)
{
    int64_t version;
    struct settings *settings = control_settings(control, &version, err);
    if (!settings) {
        return NULL;
    }
    /* A pasted URL stands for its host. Other text is a part of a name, as "0.1" is no address. */
    char *host = *search ? user_text_parse_host(search, false, &(struct error){""}) : NULL;
    struct str named = host ? settings_site(settings, str_of(host)) : STR_NONE;
    char *text = host && strchr(search, '/') ? str_dup(named) : mem_strdup(search);
    for (char *c = text; *c; c++) {
        *c = ascii_lower(*c);
    }
    struct gathering gathering = {.by_name = json_object()};
    struct site_search wanted = {settings,           str_of(text), named,
                                 MOST_OF_A_KIND + 1, on_site,      &gathering};
    bool ok = site_search_run(&wanted, control, err);
    if (json_object_size(gathering.by_name) == 0 && host && strchr(search, '.')) {
        json_object_set(gathering.by_name, host, gathering.stranger);
    }
    json_t *list = ok ? compose(gathering.by_name) : NULL;
    json_decref(gathering.by_name);
    json_decref(gathering.stranger);
    settings_release(settings);
    free(text);
    free(host);
    return list;
}
