#include "parser/fields/fields.h"

#include "common/core/base/json_text.h"
#include "common/core/base/mem.h"
#include "common/core/refresh/item.h"
#include "parser/dom/node.h"
#include "parser/fields/paging.h"
#include "parser/fields/rules.h"

enum {
    LONGEST_EXAMPLE = 80
};

struct fields {
    struct rules rules;
    struct evaluator evaluator;
    struct value_maker maker;
    int time_limit_ms;
    const struct rule **matched; /* room for every rule */
};

/* The work on one page. */
struct extraction {
    struct fields *fields;
    struct fields_result *result;
    struct match page;
    size_t matched_count;
};

struct fields *fields_new(const char *const *specs, size_t count, struct str rules_json,
                          struct error *err)
{
    struct fields *fields = mem_new(sizeof *fields);
    fields->time_limit_ms = FIELDS_TIME_LIMIT_MS;
    evaluator_init(&fields->evaluator);
    if (!rules_add_settings(&fields->rules, &fields->evaluator, specs, count, err) ||
        (rules_json.len && !rules_add_json(&fields->rules, &fields->evaluator, rules_json, err))) {
        fields_free(fields);
        return NULL;
    }
    fields->matched = mem_resize(NULL, fields->rules.count, sizeof *fields->matched);
    return fields;
}

void fields_free(struct fields *fields)
{
    if (fields) {
        rules_clear(&fields->rules);
        evaluator_clear(&fields->evaluator);
        value_maker_clear(&fields->maker);
        free(fields->matched);
        free(fields);
    }
}

bool fields_set_type(struct fields *fields, const char *spec, struct error *err)
{
    return rules_set_type(&fields->rules, spec, err);
}

bool fields_have_key_for(const struct fields *fields, struct str url)
{
    for (size_t i = 0; i < fields->rules.count; i++) {
        const struct rule *rule = &fields->rules.rules[i];
        if (rule->key && (!rule->url || pattern_matches(rule->url, url))) {
            return true;
        }
    }
    return false;
}

void fields_set_time_limit(struct fields *fields, int limit_ms)
{
    fields->time_limit_ms = limit_ms;
}

static bool suits(const struct field *field, bool json)
{
    return json == (field->selector.json != NULL);
}

/* Whether the list has a field for this kind of page, called `name` unless that is NULL. */
static bool offers(const struct field_list *list, bool json, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (suits(&list->fields[i], json) && (!name || strcmp(list->fields[i].name, name) == 0)) {
            return true;
        }
    }
    return false;
}

static bool limits_links(const struct rule *rule, bool json)
{
    return rule->follows_nothing || offers(&rule->follow, json, NULL);
}

static bool has_next(const struct rule *rule, bool json)
{
    return rule->next.count ? offers(&rule->next, json, NULL) : rule->next_param != NULL;
}

static bool rule_applies(const struct rule *rule, struct str url, bool json)
{
    return (offers(&rule->fields, json, NULL) || offers(&rule->items, json, NULL) ||
            limits_links(rule, json) || has_next(rule, json)) &&
           (!rule->url || pattern_matches(rule->url, url));
}

bool fields_apply_to(const struct fields *fields, struct str url, bool json)
{
    for (size_t i = 0; i < fields->rules.count; i++) {
        if (rule_applies(&fields->rules.rules[i], url, json)) {
            return true;
        }
    }
    return false;
}

static bool has_room(struct extraction *work)
{
    struct fields_result *result = work->result;
    size_t used = result->fields.len + result->items.len + result->links.len + result->tried.len;
    result->cut_short |= used > FIELDS_MAX_OUTPUT_BYTES;
    return !result->cut_short && evaluator_has_time(&work->fields->evaluator);
}

static void note_outcome(struct fields_result *result, const char *name, bool has_value)
{
    buf_add_text(&result->tried, name);
    buf_add_char(&result->tried, '\n');
    if (!has_value) {
        buf_add_text(&result->empty, name);
        buf_add_char(&result->empty, '\n');
    }
}

/* The values of one field. */
struct field_values {
    struct extraction *work;
    const struct field *field;
    struct buf *out;
    size_t count;
    bool has_value; /* other than "" */
};

static void note_unreadable(struct extraction *work, const char *name)
{
    struct fields_result *result = work->result;
    buf_printf(&result->unreadable, "%s\n", name);
    if (!result->example.len) {
        buf_printf(&result->example, "%s: %.*s", name,
                   STR_ARG(str_head(buf_str(&work->fields->maker.text), LONGEST_EXAMPLE)));
    }
}

static bool on_value(void *ctx, const struct match *match)
{
    struct field_values *values = ctx;
    struct buf *out = values->out;
    size_t before = out->len;
    buf_add_text(out, values->count ? "," : "");
    size_t start = out->len;
    enum value_result made =
        value_add(&values->work->fields->maker, match, &values->field->form, out);
    bool more = has_room(values->work);
    if (made == VALUE_NONE || !more) {
        buf_truncate(out, before);
        return more;
    }
    if (made == VALUE_UNREADABLE) {
        buf_add_text(out, "null");
        note_unreadable(values->work, values->field->name);
    }
    values->count++;
    values->has_value |= made == VALUE_ADDED && !str_is(str_skip(buf_str(out), start), "\"\"");
    return values->field->all;
}

/* Returns whether it has a value. */
static bool add_field(struct extraction *work, const struct field *field, const struct match *scope,
                      struct buf *out)
{
    struct field_values values = {.work = work, .field = field, .out = out};
    json_text_key(out, field->name);
    buf_add_text(out, field->all ? "[" : "");
    if (has_room(work)) {
        selector_each(&field->selector, &work->fields->evaluator, scope, field->all,
                      (struct match_sink){on_value, &values});
    }
    buf_add_text(out, field->all ? "]" : values.count ? "" : "null");
    note_outcome(work->result, field->name, values.has_value);
    return values.has_value;
}

static bool is_overridden(const struct extraction *work, size_t rule, const struct field *field)
{
    for (size_t later = rule + 1; later < work->matched_count; later++) {
        if (offers(&work->fields->matched[later]->fields, !work->page.node, field->name)) {
            return true;
        }
    }
    return false;
}

static void add_page_fields(struct extraction *work, size_t rule)
{
    const struct field_list *list = &work->fields->matched[rule]->fields;
    struct buf *out = &work->result->fields;
    for (size_t i = 0; i < list->count; i++) {
        const struct field *field = &list->fields[i];
        if (suits(field, !work->page.node) && !is_overridden(work, rule, field)) {
            buf_add_text(out, out->len ? "" : "{");
            add_field(work, field, &work->page, out);
        }
    }
}

struct item_list {
    struct extraction *work;
    const struct rule *rule;
    int64_t count;
};

static bool on_item(void *ctx, const struct match *item)
{
    struct item_list *item_list = ctx;
    struct buf *out = &item_list->work->result->items;
    const struct rule *rule = item_list->rule;
    item_list->count++;
    buf_add_text(out, out->len ? ",{" : "[{");
    for (size_t i = 0; i < rule->item_fields.count; i++) {
        const struct field *field = &rule->item_fields.fields[i];
        if (!add_field(item_list->work, field, item, out) &&
            str_is(str_of(rule->key), field->name)) {
            buf_printf(&item_list->work->result->keyless, "%s\n", rule->key);
        }
    }
    buf_add_char(out, '}');
    return has_room(item_list->work);
}

static void add_items(struct extraction *work, const struct rule *rule)
{
    if (offers(&rule->items, !work->page.node, NULL) && has_room(work)) {
        struct item_list item_list = {work, rule, 0};
        selector_each(&rule->items.fields->selector, &work->fields->evaluator, &work->page, true,
                      (struct match_sink){on_item, &item_list});
        note_outcome(work->result, "items", item_list.count > 0);
        item_keys_add(&work->result->keys, rule->key, item_list.count);
    }
}

struct cursor_search {
    struct value_maker *maker;
    struct buf json;
};

static bool on_cursor(void *ctx, const struct match *match)
{
    struct cursor_search *search = ctx;
    struct match link = {.attribute = "href"};
    if (match->node && node_attribute(match->node, "href")) {
        link.text = str_of(node_attribute(match->node, "href"));
        match = &link;
    }
    return value_add(search->maker, match, &(struct value_form){0}, &search->json) != VALUE_ADDED;
}

static void add_next(struct extraction *work, const struct rule *rule, const struct url *url)
{
    struct fields_result *result = work->result;
    struct cursor_search search = {.maker = &work->fields->maker};
    buf_truncate(&result->next, 0);
    result->is_counted = rule->next.count == 0;
    if (result->is_counted) {
        paging_count(&result->next, url, rule->next_param, rule->next_start, rule->next_step);
        return;
    }
    selector_each(&rule->next.fields->selector, &work->fields->evaluator, &work->page, false,
                  (struct match_sink){on_cursor, &search});
    paging_follow(&result->next, url, rule->next_param, buf_str(&search.json));
    buf_clear(&search.json);
}

static bool on_link(void *ctx, const struct match *match)
{
    struct extraction *work = ctx;
    value_add_links(&work->fields->maker, match, FIELDS_MAX_OUTPUT_BYTES, &work->result->links);
    return has_room(work);
}

static void add_links(struct extraction *work, const struct rule *rule)
{
    work->result->limits_links |= limits_links(rule, !work->page.node);
    for (size_t i = 0; i < rule->follow.count && has_room(work); i++) {
        selector_each(&rule->follow.fields[i].selector, &work->fields->evaluator, &work->page, true,
                      (struct match_sink){on_link, work});
    }
}

static void reset(struct fields_result *result)
{
    buf_truncate(&result->fields, 0);
    buf_truncate(&result->items, 0);
    buf_truncate(&result->links, 0);
    buf_truncate(&result->empty, 0);
    buf_truncate(&result->tried, 0);
    buf_truncate(&result->keys, 0);
    buf_truncate(&result->next, 0);
    buf_truncate(&result->unreadable, 0);
    buf_truncate(&result->keyless, 0);
    buf_truncate(&result->example, 0);
    result->limits_links = false;
    result->cut_short = false;
}

/* Links come first, so that one page that is past a limit does not end a chain of pages. */
static void run_rules(struct extraction *work, const struct url *url)
{
    for (size_t i = 0; i < work->matched_count; i++) {
        if (has_next(work->fields->matched[i], !work->page.node)) {
            add_next(work, work->fields->matched[i], url);
        }
        add_links(work, work->fields->matched[i]);
    }
    for (size_t i = 0; i < work->matched_count; i++) {
        add_page_fields(work, i);
    }
    for (size_t i = 0; i < work->matched_count; i++) {
        add_items(work, work->fields->matched[i]);
    }
    buf_add_text(&work->result->fields, work->result->fields.len ? "}" : "");
    buf_add_text(&work->result->items, work->result->items.len ? "]" : "");
}

void fields_extract(struct fields *fields, const struct fields_page *page,
                    struct fields_result *result)
{
    struct extraction work = {
        fields, result, {.node = (xmlNode *)page->dom, .json = page->json}, 0};
    reset(result);
    for (size_t i = 0; (page->dom || page->json.ptr) && i < fields->rules.count; i++) {
        if (rule_applies(&fields->rules.rules[i], url_href(page->url), !page->dom)) {
            fields->matched[work.matched_count++] = &fields->rules.rules[i];
        }
    }
    if (work.matched_count > 0) {
        fields->maker.base = page->base ? page->base : page->url;
        fields->maker.encoding = page->encoding;
        fields->maker.language = page->language;
        evaluator_begin(&fields->evaluator, page->dom, fields->time_limit_ms);
        run_rules(&work, page->url);
        evaluator_end(&fields->evaluator);
        result->cut_short |= fields->evaluator.cut_short;
    }
}

void fields_result_clear(struct fields_result *result)
{
    buf_clear(&result->fields);
    buf_clear(&result->items);
    buf_clear(&result->links);
    buf_clear(&result->empty);
    buf_clear(&result->tried);
    buf_clear(&result->keys);
    buf_clear(&result->next);
    buf_clear(&result->unreadable);
    buf_clear(&result->keyless);
    buf_clear(&result->example);
    *result = (struct fields_result){0};
}
