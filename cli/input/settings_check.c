#include "cli/input/settings_check.h"

#include "parser/login/steps.h"

struct settings *settings_check_apply(const struct settings *current, const json_t *edits,
                                      struct error *err)
{
    struct page page = {0};
    struct settings *settings = setting_edits_compile(current, edits, err);
    if (settings && !(page_configure(&page, settings, err) && login_steps_check(settings, err))) {
        settings_release(settings);
        settings = NULL;
    }
    page_clear(&page);
    return settings;
}

struct settings *settings_check_alone(const json_t *edits, struct error *err)
{
    struct settings *defaults = settings_new(NULL, err);
    struct settings *settings = settings_check_apply(defaults, edits, err);
    settings_release(defaults);
    return settings;
}
