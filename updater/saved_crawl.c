#include "updater/saved_crawl.h"

#include "common/core/base/mem.h"
#include "common/core/settings/secrets.h"
#include "common/queue/stored_settings.h"

static int64_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool saved_crawl_load(struct store *store, const char *key, json_t **saved, struct error *err)
{
    struct buf text = {0};
    bool ok = store_load_crawl(store, key, &text, err);
    *saved = ok ? json_loadb(buf_text(&text), text.len, 0, NULL) : NULL;
    buf_clear(&text);
    return ok;
}

bool saved_crawl_is_lost(const json_t *saved, int64_t created_ms)
{
    return saved && number_at(saved, "created") != created_ms;
}

bool saved_crawl_save(struct store *store, const char *key, json_t *saved,
                      const struct settings *settings, struct error *err)
{
    json_t *document = json_deep_copy(settings->document);
    json_object_set_new(saved, "secrets", secrets_remove(document));
    json_object_set_new(saved, "settings", document);
    char *text = mem_check(json_dumps(saved, JSON_COMPACT));
    bool ok = store_save_crawl(store, key, str_of(text), err);
    free(text);
    return ok;
}

/* A cluster's shards were counted when its first daemon came back. */
static struct settings *merge(const json_t *saved, const struct settings *present,
                              struct error *err)
{
    json_t *document = json_deep_copy(json_object_get(saved, "settings"));
    json_t *later = json_deep_copy(present->document);
    json_object_del(json_object_get(document, ""), "shards");
    json_object_update_recursive(document, later);
    struct settings *settings = settings_new(document, err);
    json_decref(later);
    json_decref(document);
    return settings;
}

static void add_step(struct command *steps, const json_t *saved, const struct settings *settings,
                     const struct store_round *last)
{
    const json_t *round = json_object_get(saved, "round");
    int64_t number = number_at(round, "number");
    json_t *lost = json_deep_copy(json_object_get(saved, "secrets"));
    secrets_strike(lost, settings->document);
    char *json = json_object_size(lost) ? mem_check(json_dumps(lost, JSON_COMPACT)) : NULL;
    char *names = secrets_describe(lost);
    char *reason = mem_printf("the crawl is paused because Redis has lost its secrets, which no "
                              "store keeps. Set them again with trawl config: %s",
                              names);
    ARGS_ADD(steps, restore, .lost_secrets = str_of(json), .reason = str_of(reason),
             .filter = str_of(json_string_value(json_object_get(round, "filter"))),
             .number = number > last->number ? number : last->number,
             .began = number_at(round, "began"),
             .is_unfinished =
                 !json_is_true(json_object_get(round, "is_listed")) &&
                 (number > last->number || (number == last->number && last->is_unfinished)));
    free(reason);
    free(names);
    free(json);
    json_decref(lost);
}

bool saved_crawl_restore(struct store *store, const json_t *saved, const struct settings *present,
                         int64_t version, struct command *steps, struct error *err)
{
    struct store_round last;
    if (!store_last_round(store, &last, err)) {
        return false;
    }
    struct settings *settings = merge(saved, present, err);
    if (!settings) {
        return error_wrap(err, "the settings in %s are unusable", store_name(store));
    }
    add_step(steps, saved, settings, &last);
    stored_settings_add(steps, settings, version, (struct loosening){0});
    settings_release(settings);
    return true;
}

static bool save_with_round(struct store *store, const char *key, const struct round_work *work,
                            struct error *err)
{
    json_t *saved = mem_check(
        json_pack("{sI s{sI sI ss% sb}}", "created", (json_int_t)work->created_ms, "round",
                  "number", (json_int_t)work->number, "began", (json_int_t)work->began_ms, "filter",
                  work->filter.ptr, work->filter.len, "is_listed", work->is_listed));
    bool ok = saved_crawl_save(store, key, saved, work->settings, err);
    json_decref(saved);
    return ok;
}

bool saved_crawl_keep(struct store *store, const char *key, struct round_work *work,
                      struct error *err)
{
    json_t *saved = NULL;
    if (!work->is_saved && !saved_crawl_load(store, key, &saved, err)) {
        return false;
    }
    work->is_complete = !saved_crawl_is_lost(saved, work->created_ms);
    bool ok = work->is_complete ? save_with_round(store, key, work, err)
                                : saved_crawl_restore(store, saved, work->settings, work->version,
                                                      &work->steps, err);
    json_decref(saved);
    return ok;
}
