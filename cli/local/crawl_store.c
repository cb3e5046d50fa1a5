#include "cli/local/crawl_store.h"

#include "common/core/base/mem.h"
#include "common/core/base/text.h"
#include "common/core/settings/secrets.h"
#include "common/queue/control/status.h"
#include "updater/saved_crawl.h"

/* The folder's own store moves with it. Any other may be shared, by folders of the same name. */
char *crawl_store_key(const struct crawl_dir *dir, const char *location)
{
    char *path = strcmp(location, dir->store) == 0 ? NULL : realpath(dir->path, NULL);
    struct buf key = {0};
    buf_add_text(&key, dir->endpoint.name);
    if (path) {
        buf_add_text(&key, " in ");
        text_add_printable(&key, str_of(path));
    }
    free(path);
    return buf_take(&key);
}

static bool restore(struct control *control, struct store *store, const json_t *saved,
                    struct error *err)
{
    struct command step = {0};
    int64_t version;
    struct settings *present = control_settings(control, &version, err);
    bool ok = present && saved_crawl_restore(store, saved, present, version, &step, err) &&
              control_restore(control, &step, err);
    settings_release(present);
    return ok;
}

bool crawl_store_restore(struct control *control, struct store *store, const char *key,
                         bool *is_known, struct error *err)
{
    struct control_saving saving;
    json_t *saved = NULL;
    bool ok =
        control_read_saving(control, &saving, err) &&
        (saving.is_saved || saved_crawl_load(store, key, &saved, err)) &&
        (!saved_crawl_is_lost(saved, saving.created_ms) || restore(control, store, saved, err));
    *is_known = saving.is_saved || saved;
    json_decref(saved);
    json_decref(saving.lost_secrets);
    return ok;
}

bool crawl_store_save(struct control *control, struct store *store, struct error *err)
{
    struct control_saving saving = {0};
    struct status status = {0};
    json_t *saved = NULL;
    int64_t version;
    struct settings *settings = control_settings(control, &version, err);
    const char *key = settings ? settings_store_key(settings, control->endpoint->name) : NULL;
    bool ok = settings && control_read_saving(control, &saving, err) &&
              status_read(&status, control, err) && saved_crawl_load(store, key, &saved, err);
    if (ok && !saving.lost_secrets) {
        saved = saved ? saved
                      : json_pack("{s{sI sI}}", "round", "number", (json_int_t)status.round.number,
                                  "began", (json_int_t)status.round.began_ms);
        json_object_set_new(saved, "created", json_integer(saving.created_ms));
        ok = saved_crawl_save(store, key, saved, settings, err);
    }
    json_decref(saved);
    json_decref(saving.lost_secrets);
    status_clear(&status);
    settings_release(settings);
    return ok;
}

json_t *crawl_store_origins_with_secrets(const char *location, const char *key)
{
    struct error ignored;
    struct store *store = store_open(location, STORE_READ, &ignored);
    json_t *saved = NULL;
    if (store) {
        saved_crawl_load(store, key, &saved, &ignored);
    }
    json_t *origins = secrets_origins_of_sole_host(json_object_get(saved, "secrets"));
    json_decref(saved);
    store_close(store);
    return origins;
}
