#include "cli/input/user_settings.h"

#include "cli/input/cookies_file.h"
#include "cli/input/settings_check.h"
#include "cli/input/settings_file.h"
#include "common/core/settings/secrets.h"
#include "common/io/log.h"

const struct flag USER_SETTINGS_FLAGS[] = {
    {"file", 'f', "FILE", "a crawl.yaml; what is on the command line wins", false},
    {0},
};

json_t *user_settings_gather(const struct flags *flags, struct seeds *seeds, struct error *err)
{
    const char *path = flags_get(flags, "file");
    json_t *edits = json_object();
    if (path && !settings_file_read(path, edits, seeds, err)) {
        json_decref(edits);
        return NULL;
    }
    setting_edits_override(edits, flags->settings);
    return edits;
}

struct settings *user_settings_for_page(const struct flags *flags, const struct url *url,
                                        const char *also_keep, struct error *err)
{
    json_t *origins = json_object();
    setting_edits_add_origin(origins, url, json_true());
    json_t *edits = user_settings_gather(flags, NULL, err);
    bool ok = edits && setting_edits_bind(edits, origins, err) &&
              (!also_keep || setting_edits_add(edits, "", STR("keep"), str_of(also_keep), err));
    struct settings *settings = ok ? settings_check_alone(edits, err) : NULL;
    json_decref(edits);
    json_decref(origins);
    return settings;
}

static void warn_of_two_paces(const struct settings *settings, const json_t *edits)
{
    const char *key;
    json_t *section;
    json_object_foreach ((json_t *)edits, key, section) {
        const struct settings *own = *key ? settings_for_key(settings, str_of(key)) : settings;
        if ((json_object_get(section, "rate") || json_object_get(section, "delay")) &&
            own->delay_is_set && own->delay_ms > 0 && own->interval_us != SETTING_NONE) {
            log_warn("both delay and rate are set%s%s; the slower wins, which is %s",
                     *key ? " for " : "", key,
                     own->delay_ms * 1000 >= own->interval_us ? "delay" : "rate");
        }
    }
}

static int try_commit(struct control *control, const json_t *edits, struct settings **settings,
                      bool *stale)
{
    struct error err;
    int64_t version;
    struct settings *current = control_settings(control, &version, &err);
    if (!current) {
        return exit_failed(&err);
    }
    *settings = settings_check_apply(current, edits, &err);
    bool is_same = *settings && json_equal((*settings)->document, current->document);
    struct loosening loosening =
        *settings ? loosening_find(current, *settings) : (struct loosening){0};
    settings_release(current);
    if (!*settings) {
        return exit_usage(&err);
    }
    if (endpoint_owns_key(control->endpoint, str_of((*settings)->results_list))) {
        return exit_usage(&(struct error){"results-list names one of the crawl's own keys"});
    }
    return is_same || control_configure(control, *settings, version, loosening, stale, &err)
               ? EXIT_DONE
               : exit_failed(&err);
}

/* A crawl that Redis has lost is paused until it has its secrets again. */
static bool supply_lost_secrets(struct control *control, const json_t *edits,
                                const struct settings *settings, struct error *err)
{
    struct control_saving saving;
    bool ok = control_read_saving(control, &saving, err);
    if (ok && saving.lost_secrets) {
        secrets_strike(saving.lost_secrets, edits);
        secrets_strike(saving.lost_secrets, settings->document);
        ok = json_object_size(saving.lost_secrets) || control_pause(control, STR_NONE, false, err);
    }
    json_decref(saving.lost_secrets);
    return ok;
}

int user_settings_commit(struct control *control, const json_t *edits, struct settings **settings)
{
    const json_t *cookie_file = json_object_get(json_object_get(edits, ""), "cookies-file");
    const char *path = json_string_value(json_array_get(cookie_file, 0));
    struct buf cookies = {0};
    struct error err;
    int code = !path || cookies_file_read(path, &cookies, &err) ? EXIT_DONE : exit_usage(&err);
    for (bool stale = true; stale && code == EXIT_DONE;) {
        settings_release(*settings);
        *settings = NULL;
        stale = false;
        code = try_commit(control, edits, settings, &stale);
    }
    if (code == EXIT_DONE) {
        warn_of_two_paces(*settings, edits);
    }
    if (code == EXIT_DONE && path && !control_import_cookies(control, buf_str(&cookies), &err)) {
        code = exit_failed(&err);
    }
    if (code == EXIT_DONE && !supply_lost_secrets(control, edits, *settings, &err)) {
        code = exit_failed(&err);
    }
    buf_clear(&cookies);
    return code;
}
