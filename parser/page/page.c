#include "parser/page/page.h"

#include "common/core/base/mem.h"

bool page_configure(struct page *page, const struct settings *settings, struct error *err)
{
    size_t count = json_array_size(settings->fields);
    if (page->fields) {
        fields_free(page->fields);
        page->fields = NULL;
    }
    page->settings = settings;
    content_rules_free(page->content_rules);
    page->content_rules = content_rules_new(settings, err);
    if (!page->content_rules) {
        return false;
    }
    if (count == 0 && !settings->field_types &&
        (!settings->rules || content_rules_are_all(page->content_rules))) {
        return true;
    }
    const char **specs = mem_resize(NULL, count, sizeof *specs);
    for (size_t i = 0; i < count; i++) {
        specs[i] = json_string_value(json_array_get(settings->fields, i));
    }
    page->fields = fields_new(specs, count, str_of(settings->rules), err);
    free(specs);
    bool ok = page->fields != NULL;
    for (size_t i = 0; ok && i < json_array_size(settings->field_types); i++) {
        ok = fields_set_type(page->fields,
                             json_string_value(json_array_get(settings->field_types, i)), err);
    }
    return ok;
}

void page_clear(struct page *page)
{
    if (page->fields) {
        fields_free(page->fields);
    }
    content_rules_free(page->content_rules);
    conventions_cache_clear(&page->conventions);
    body_clear(&page->body);
    links_clear(&page->links);
    url_clear(&page->location);
    url_clear(&page->base);
    buf_clear(&page->tallies);
    buf_clear(&page->scratch);
    buf_clear(&page->text);
    visible_text_clear(&page->visible);
    fields_result_clear(&page->extracted);
    scanner_clear(&page->scanner);
}
