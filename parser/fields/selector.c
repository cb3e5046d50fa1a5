#include "parser/fields/selector.h"

#include "common/core/base/text.h"
#include "parser/fields/css/css.h"
#include "parser/fields/css/css_selector.h"
#include "parser/fields/json_path.h"
#include "parser/fields/jsonld_selector.h"
#include "parser/fields/xpath_selector.h"

bool selector_init(struct selector *selector, struct evaluator *evaluator, struct str text,
                   bool in_item, struct error *err)
{
    *selector = (struct selector){0};
    if (text.len > SELECTOR_MAX_BYTES) {
        return error_set(err, "the selector is over %d bytes", SELECTOR_MAX_BYTES);
    }
    if (!text_is_utf8(text)) {
        return error_set(err, "the selector is not UTF-8");
    }
    char *copy = str_dup(str_trim(text));
    struct cursor cursor = {copy, copy, err};
    if (cursor_take(&cursor, "json:")) {
        selector->json = json_path_new(&cursor);
    } else if (cursor_take(&cursor, "jsonld:")) {
        selector->jsonld = jsonld_selector_new(&cursor);
    } else if (cursor_take(&cursor, "xpath:")) {
        selector->xpath = xpath_selector_new(evaluator, &cursor);
    } else {
        cursor_take(&cursor, "css:");
        selector->css = css_selector_new(evaluator, &cursor, in_item);
    }
    free(copy);
    return selector->json || selector->jsonld || selector->xpath || selector->css;
}

/* `text` is a valid group of CSS selectors. */
static bool takes_part_of_element(struct str text)
{
    char *copy = str_dup(str_trim(text));
    struct error ignored;
    struct cursor cursor = {copy, copy, &ignored};
    bool takes_part = false;
    cursor_take(&cursor, "css:");
    do {
        struct css css;
        takes_part |=
            css_translate(&css, &cursor, false) && (css.takes_text || css.takes_attribute);
        css_clear(&css);
    } while (cursor_take(&cursor, ","));
    free(copy);
    return takes_part;
}

bool selector_init_for_elements(struct selector *selector, struct evaluator *evaluator,
                                struct str text, struct error *err)
{
    if (!selector_init(selector, evaluator, text, false, err)) {
        return false;
    }
    if (selector->css && takes_part_of_element(text)) {
        return error_set(err, "it must select elements; leave out ::text, ::attr() or @");
    }
    return selector->css || selector->xpath ||
           error_set(err, "it must select elements; use CSS or xpath:");
}

void selector_clear(struct selector *selector)
{
    css_selector_free(selector->css);
    xpath_selector_free(selector->xpath);
    json_path_free(selector->json);
    jsonld_selector_free(selector->jsonld);
    *selector = (struct selector){0};
}

void selector_each(const struct selector *selector, struct evaluator *evaluator,
                   const struct match *scope, bool spread, struct match_sink sink)
{
    if (selector->css && scope->node) {
        css_selector_each(selector->css, evaluator, scope->node, sink);
    } else if (selector->xpath && scope->node) {
        xpath_selector_each(selector->xpath, evaluator, scope->node, sink);
    } else if (selector->jsonld && scope->node) {
        jsonld_selector_each(selector->jsonld, evaluator, scope->node, sink);
    } else if (selector->json && !scope->node && evaluator_has_time(evaluator)) {
        json_path_each(selector->json, scope->json, spread, sink);
    }
}
