#include "cli/input/settings_check.h"

#include "parser/fields/selector.h"
#include "parser/login/steps.h"

/* The browser applies it, and would find a fault only on each page. */
static bool check_css(const char *name, const char *text, struct error *err)
{
    if (!text) {
        return true;
    }
    struct evaluator evaluator;
    struct selector selector = {0};
    evaluator_init(&evaluator);
    bool ok = selector_init_for_elements(&selector, &evaluator, str_of(text), err) &&
              (selector.css || error_set(err, "it must be CSS"));
    selector_clear(&selector);
    evaluator_clear(&evaluator);
    return ok || error_wrap(err, "%s", name);
}

static bool check_rendering(const struct settings *settings, struct error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i <= json_object_size(settings->host_index); i++) {
        const struct settings *own = i ? &settings->hosts[i - 1] : settings;
        ok = check_css("render-wait", own->render_wait, err) &&
             check_css("render-click", own->render_click, err);
    }
    return ok;
}

struct settings *settings_check_apply(const struct settings *current, const json_t *edits,
                                      struct error *err)
{
    struct page page = {0};
    struct settings *settings = setting_edits_compile(current, edits, err);
    if (settings && !(page_configure(&page, settings, err) && login_steps_check(settings, err) &&
                      check_rendering(settings, err))) {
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
