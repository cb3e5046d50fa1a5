#include "cli/crawl_handle.h"

#include <unistd.h>

#include "cli/local/crawl_store.h"
#include "common/core/base/mem.h"

const struct flag CRAWL_HANDLE_DIR_FLAGS[] = {
    {"dir", 0, "DIR", "the folder of a trawl crawl", true},
    {0},
};

const struct flag CRAWL_HANDLE_STORE_FLAGS[] = {
    {"store", 0, "FILE|URL", "a SQLite file, or postgresql://...", true},
    {0},
};

/* The folder, unless `other` is given in its stead. A flag wins over the environment. */
static bool choose_dir(const struct flags *flags, const char *other, const char **dir,
                       struct error *err)
{
    *dir = flags_get(flags, "dir");
    if (flags_is_typed(flags, other) && flags_is_typed(flags, "dir")) {
        return error_set(err, "give --dir or --%s, not both", other);
    }
    *dir = flags_is_typed(flags, other) ? NULL : *dir;
    return true;
}

/* A store that cannot be read is left to the commands that need it. */
static bool restore_if_lost(struct crawl_handle *crawl, struct error *err)
{
    struct store *store = crawl_handle_is_stopped_folder(crawl)
                              ? store_open(crawl->dir.store, STORE_READ, &(struct error){""})
                              : NULL;
    bool ok = !store || crawl_store_restore(&crawl->control, store, crawl->dir.endpoint.name,
                                            &crawl->has_own_store, err);
    store_close(store);
    return ok;
}

static bool save_folder(struct crawl_handle *crawl, struct error *err)
{
    int64_t version = crawl->version;
    if (!folder_redis_save(&crawl->control, err)) {
        return false;
    }
    settings_release(control_settings(&crawl->control, &version, err));
    if (!crawl->has_own_store || version == crawl->version) {
        return true;
    }
    struct store *store = store_open(crawl->dir.store, STORE_WRITE, err);
    bool ok = store && crawl_store_save(&crawl->control, store, err);
    store_close(store);
    return ok;
}

int crawl_handle_open(struct crawl_handle *crawl, const struct flags *flags,
                      enum crawl_handle_mode mode)
{
    struct error err;
    const char *dir;
    *crawl = (struct crawl_handle){.mode = mode};
    if (!choose_dir(flags, "redis", &dir, &err) ||
        !(dir ? crawl_dir_init(&crawl->dir, dir, flags_get(flags, "name"), &err)
              : endpoint_from_flags(&crawl->endpoint, flags, &err))) {
        return exit_usage(&err);
    }
    if (dir ? crawl_dir_visit(&crawl->dir, &crawl->control, &err) && restore_if_lost(crawl, &err)
            : control_open(&crawl->control, &crawl->endpoint, mode == CRAWL_HANDLE_WRITE, &err)) {
        crawl->settings = control_settings(&crawl->control, &crawl->version, &err);
    }
    return crawl->settings ? EXIT_DONE : exit_failed(&err);
}

int crawl_handle_close(struct crawl_handle *crawl, int code)
{
    struct error err;
    if (code == EXIT_DONE && crawl->mode == CRAWL_HANDLE_WRITE &&
        crawl_handle_is_stopped_folder(crawl) && !save_folder(crawl, &err)) {
        code = exit_failed(&err);
    }
    settings_release(crawl->settings);
    control_close(&crawl->control);
    crawl_dir_clear(&crawl->dir);
    endpoint_clear(&crawl->endpoint);
    crawl->settings = NULL;
    return code;
}

bool crawl_handle_is_stopped_folder(const struct crawl_handle *crawl)
{
    return crawl->dir.redis != 0;
}

int crawl_handle_run(const struct flags *flags, enum crawl_handle_mode mode, crawl_handle_fn *act)
{
    struct crawl_handle crawl;
    int code = crawl_handle_open(&crawl, flags, mode);
    return crawl_handle_close(&crawl, code == EXIT_DONE ? act(&crawl, flags) : code);
}

int crawl_handle_open_store(const struct flags *flags, enum store_mode mode, struct store **store)
{
    struct error err;
    const char *dir;
    *store = NULL;
    if (!choose_dir(flags, "store", &dir, &err)) {
        return exit_usage(&err);
    }
    if (!dir && !flags_get(flags, "store")) {
        return exit_usage(&(struct error){"say which records with --dir DIR or --store FILE|URL"});
    }
    char *location = dir ? mem_printf("%s/pages.db", dir) : mem_strdup(flags_get(flags, "store"));
    /* Opening to read first keeps a mistyped name from making an empty store. */
    *store = store_open(location, STORE_READ, &err);
    if (*store && mode == STORE_WRITE) {
        store_close(*store);
        *store = store_open(location, mode, &err);
    }
    free(location);
    return *store ? EXIT_DONE : exit_failed(&err);
}
