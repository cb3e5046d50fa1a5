#include "parser/fields/rules.h"

#include <jansson.h>

#include "common/core/base/mem.h"
#include "common/core/base/suggest.h"
#include "common/core/base/text.h"

static const char *const RULE_KEYS[] = {"url",  "fields",  "items",           "follow",
                                        "next", "content", "content-exclude", "markdown-links"};
static const char *const FIELD_KEYS[] = {"select", "regex", "all", "type", "locale"};
static const char *const ITEMS_KEYS[] = {"select", "fields", "key"};
static const char *const NEXT_KEYS[] = {"param", "from", "start", "step"};

#define QUOTE_HINT "in YAML, one that starts with punctuation needs 'single quotes'"

struct builder {
    struct rules *rules;
    struct evaluator *evaluator;
    struct error *err;
};

static struct rule *add_rule(struct rules *rules)
{
    rules->rules = mem_grow(rules->rules, &rules->capacity, rules->count, sizeof *rules->rules);
    rules->rules[rules->count] = (struct rule){0};
    return &rules->rules[rules->count++];
}

static struct field *add_field(struct field_list *list)
{
    list->fields = mem_grow(list->fields, &list->capacity, list->count, sizeof *list->fields);
    list->fields[list->count] = (struct field){0};
    return &list->fields[list->count++];
}

static bool blame_field(struct error *err, struct str name)
{
    struct buf shown = {0};
    text_add_printable(&shown, str_head(name, RULES_MAX_NAME_BYTES));
    error_wrap(err, "field \"%s\"", buf_text(&shown));
    buf_clear(&shown);
    return false;
}

/* Brackets are barred so that a[href=x], a selector with no name, is not split at its =. */
static bool set_name(struct field *field, struct str name, struct error *err)
{
    name = str_trim(name);
    field->all = str_ends(name, "[]");
    name = str_trim(str_head(name, name.len - (field->all ? 2 : 0)));
    field->name = str_dup(name);
    bool valid = name.len > 0 && name.len <= RULES_MAX_NAME_BYTES && text_is_utf8(name);
    for (size_t i = 0; valid && i < name.len; i++) {
        valid = (unsigned char)name.ptr[i] >= ' ' && !strchr("[]\x7F", name.ptr[i]);
    }
    return valid || error_set(err,
                              "expected a name of 1 to %d bytes with no brackets, as in "
                              "title=h1 or tags[]=.tag",
                              RULES_MAX_NAME_BYTES);
}

static bool count_selector(struct builder *builder, struct str text)
{
    if (!text.ptr) {
        return error_set(builder->err, "expected a selector; " QUOTE_HINT);
    }
    if (++builder->rules->selectors > RULES_MAX_SELECTORS) {
        return error_set(builder->err, "there are over %d selectors", RULES_MAX_SELECTORS);
    }
    return true;
}

static bool set_selector(struct builder *builder, struct field *field, struct str text,
                         bool in_item)
{
    return count_selector(builder, text) &&
           selector_init(&field->selector, builder->evaluator, text, in_item, builder->err);
}

/* A name may have one selector for HTML and another for JSON. */
static bool check_last_is_new(const struct field_list *list, struct error *err)
{
    const struct field *last = &list->fields[list->count - 1];
    for (const struct field *field = list->fields; field < last; field++) {
        if (strcmp(field->name, last->name) == 0 && !field->selector.json == !last->selector.json) {
            return error_set(err, "it is given twice; join CSS selectors with a comma");
        }
    }
    return true;
}

bool rules_add_settings(struct rules *rules, struct evaluator *evaluator, const char *const *specs,
                        size_t count, struct error *err)
{
    struct builder builder = {rules, evaluator, err};
    struct field_list *list = &add_rule(rules)->fields;
    for (size_t i = 0; i < count; i++) {
        struct str selector = str_of(specs[i]);
        struct str name = str_cut(&selector, '=');
        struct field *field = add_field(list);
        bool ok = (selector.ptr || error_set(err, "expected NAME=SELECTOR, as in title=h1")) &&
                  set_name(field, name, err) && set_selector(&builder, field, selector, false) &&
                  check_last_is_new(list, err);
        if (!ok) {
            return blame_field(err, name);
        }
    }
    return true;
}

/* Absent unless `value` is a string. */
static struct str text_of(const json_t *value)
{
    return str_of(json_string_value(value));
}

static bool check_keys(json_t *object, const char *const *known, size_t count, struct error *err)
{
    if (!json_is_object(object)) {
        return error_set(err, "expected a mapping, with keys such as %s and %s", known[0],
                         known[1]);
    }
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        size_t i = 0;
        while (i < count && strcmp(key, known[i]) != 0) {
            i++;
        }
        if (i == count) {
            return suggest_error(err, "key", str_of(key), known, count);
        }
    }
    return true;
}

static bool read_pattern(const json_t *object, const char *key, struct pattern **pattern,
                         struct error *err)
{
    const json_t *value = json_object_get(object, key);
    if (value && !json_is_string(value)) {
        return error_set(err, "%s: expected a regular expression; " QUOTE_HINT, key);
    }
    *pattern = value ? pattern_new(text_of(value), err) : NULL;
    return !value || *pattern || error_wrap(err, "%s", key);
}

static bool read_switch(const json_t *object, const char *key, bool *is_on, struct error *err)
{
    const json_t *value = json_object_get(object, key);
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on"};
    struct str word = json_is_boolean(value) ? str_of(WORDS[json_is_true(value)]) : text_of(value);
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (str_is_nocase(word, WORDS[i])) {
            *is_on = i % 2;
            return true;
        }
    }
    return !value || error_set(err, "%s: expected true or false", key);
}

static bool read_type(struct field *field, const json_t *object, struct error *err)
{
    const json_t *type = json_object_get(object, "type");
    const json_t *locale = json_object_get(object, "locale");
    field->has_own_type = type != NULL;
    field->form.locale = str_dup(text_of(locale));
    return (!type || typed_find(text_of(type), &field->form.type, err)) &&
           (!locale || conventions_knows(text_of(locale)) ||
            error_set(err, "locale: expected a language such as de, or de-CH"));
}

static bool read_field(struct builder *builder, struct field *field, json_t *value, bool in_item)
{
    if (!json_is_object(value)) {
        return set_selector(builder, field, text_of(value), in_item);
    }
    return check_keys(value, FIELD_KEYS, COUNT_OF(FIELD_KEYS), builder->err) &&
           set_selector(builder, field, text_of(json_object_get(value, "select")), in_item) &&
           read_pattern(value, "regex", &field->form.regex, builder->err) &&
           read_type(field, value, builder->err) &&
           read_switch(value, "all", &field->all, builder->err);
}

/* `items` is the selector of the items that the fields belong to, or NULL. */
static bool read_fields(struct builder *builder, struct field_list *list, json_t *object,
                        const struct selector *items)
{
    if (json_object_size(object) == 0) {
        return error_set(builder->err, "fields: expected a mapping of names to selectors");
    }
    const char *name;
    json_t *value;
    json_object_foreach (object, name, value) {
        struct field *field = add_field(list);
        bool ok = set_name(field, str_of(name), builder->err) &&
                  read_field(builder, field, value, items) && check_last_is_new(list, builder->err);
        if (ok && items && !(items->json || items->jsonld) != !field->selector.json) {
            ok = error_set(builder->err, "the fields of items must be json: if the items are json: "
                                         "or jsonld:, and else not");
        }
        if (!ok) {
            return blame_field(builder->err, str_of(name));
        }
    }
    return true;
}

static bool read_key(struct rule *rule, const json_t *value, struct error *err)
{
    rule->key = str_dup(text_of(value));
    for (size_t i = 0; i < rule->item_fields.count; i++) {
        const struct field *field = &rule->item_fields.fields[i];
        if (str_is(text_of(value), field->name) && !field->all) {
            return true;
        }
    }
    return !value ||
           error_set(err,
                     "key: expected the name of one of the item's fields, with a single value");
}

static bool read_count(const json_t *object, const char *key, int64_t *count, struct error *err)
{
    const json_t *value = json_object_get(object, key);
    *count = json_is_integer(value) ? json_integer_value(value) : value ? -1 : 1;
    if (json_is_string(value)) {
        str_to_int(text_of(value), count);
    }
    return (*count >= (strcmp(key, "step") == 0) && *count <= INT32_MAX) ||
           error_set(err, "%s: expected a whole number", key);
}

static bool read_next(struct builder *builder, struct rule *rule, json_t *object)
{
    const json_t *from = json_object_get(object, "from");
    rule->next_param = str_dup(text_of(json_object_get(object, "param")));
    return check_keys(object, NEXT_KEYS, COUNT_OF(NEXT_KEYS), builder->err) &&
           (from || str_of(rule->next_param).len ||
            error_set(builder->err, "give param, from or both")) &&
           (!from || set_selector(builder, add_field(&rule->next), text_of(from), false) ||
            error_wrap(builder->err, "from")) &&
           read_count(object, "start", &rule->next_start, builder->err) &&
           read_count(object, "step", &rule->next_step, builder->err);
}

static bool read_items(struct builder *builder, struct rule *rule, json_t *object)
{
    struct field *items = add_field(&rule->items);
    return check_keys(object, ITEMS_KEYS, COUNT_OF(ITEMS_KEYS), builder->err) &&
           (set_selector(builder, items, text_of(json_object_get(object, "select")), false) ||
            error_wrap(builder->err, "select")) &&
           read_fields(builder, &rule->item_fields, json_object_get(object, "fields"),
                       &items->selector) &&
           read_key(rule, json_object_get(object, "key"), builder->err);
}

static bool read_follow(struct builder *builder, struct rule *rule, const json_t *value)
{
    if (!json_is_array(value)) {
        return set_selector(builder, add_field(&rule->follow), text_of(value), false) ||
               error_wrap(builder->err, "follow");
    }
    rule->follows_nothing = json_array_size(value) == 0;
    for (size_t i = 0; i < json_array_size(value); i++) {
        struct str text = text_of(json_array_get(value, i));
        if (!set_selector(builder, add_field(&rule->follow), text, false)) {
            return error_wrap(builder->err, "follow %zu", i + 1);
        }
    }
    return true;
}

/* `value` is one selector, a list of them, or NULL. */
static bool read_elements(struct builder *builder, struct field_list *list, const char *key,
                          const json_t *value)
{
    size_t count = json_is_array(value) ? json_array_size(value) : value != NULL;
    for (size_t i = 0; i < count; i++) {
        struct str text = text_of(json_is_array(value) ? json_array_get(value, i) : value);
        if (!count_selector(builder, text) ||
            !selector_init_for_elements(&add_field(list)->selector, builder->evaluator, text,
                                        builder->err)) {
            return count > 1 ? error_wrap(builder->err, "%s %zu", key, i + 1)
                             : error_wrap(builder->err, "%s", key);
        }
    }
    return true;
}

static bool read_content(struct builder *builder, struct rule *rule, const json_t *content,
                         const json_t *content_exclude)
{
    rule->has_content = content != NULL;
    return read_elements(builder, &rule->content, "content", content) &&
           read_elements(builder, &rule->content_exclude, "content-exclude", content_exclude);
}

bool rules_add_content(struct rules *rules, struct evaluator *evaluator, const json_t *content,
                       const json_t *content_exclude, bool markdown_links, struct error *err)
{
    struct builder builder = {rules, evaluator, err};
    struct rule *rule = add_rule(rules);
    rule->has_markdown_links = true;
    rule->markdown_links = markdown_links;
    return read_content(&builder, rule, content, content_exclude);
}

static bool read_rule(struct builder *builder, json_t *object)
{
    struct rule *rule = add_rule(builder->rules);
    json_t *fields = json_object_get(object, "fields");
    json_t *items = json_object_get(object, "items");
    json_t *follow = json_object_get(object, "follow");
    json_t *next = json_object_get(object, "next");
    json_t *content = json_object_get(object, "content");
    json_t *content_exclude = json_object_get(object, "content-exclude");
    rule->has_fields = fields || items || follow || next;
    rule->has_markdown_links = json_object_get(object, "markdown-links") != NULL;
    return check_keys(object, RULE_KEYS, COUNT_OF(RULE_KEYS), builder->err) &&
           (rule->has_fields || content || content_exclude || rule->has_markdown_links ||
            error_set(builder->err,
                      "it has no fields, items, follow, next or content; check the indentation")) &&
           (!next || read_next(builder, rule, next) || error_wrap(builder->err, "next")) &&
           read_pattern(object, "url", &rule->url, builder->err) &&
           (!fields || read_fields(builder, &rule->fields, fields, NULL)) &&
           (!items || read_items(builder, rule, items) || error_wrap(builder->err, "items")) &&
           (!follow || read_follow(builder, rule, follow)) &&
           read_content(builder, rule, content, content_exclude) &&
           read_switch(object, "markdown-links", &rule->markdown_links, builder->err);
}

bool rules_add_json(struct rules *rules, struct evaluator *evaluator, struct str json,
                    struct error *err)
{
    struct builder builder = {rules, evaluator, err};
    json_t *list = json_loadb(json.ptr, json.len, JSON_DECODE_ANY, NULL);
    bool ok = json_is_array(list) || json_is_null(list) ||
              error_set(err, "rules: expected a list; start each rule with \"- \"");
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        ok = read_rule(&builder, json_array_get(list, i)) || error_wrap(err, "rule %zu", i + 1);
    }
    json_decref(list);
    return ok;
}

/* Returns whether the list has a field of that name. */
static bool set_type_in(struct field_list *list, struct str name, enum typed_type type)
{
    bool has_it = false;
    for (struct field *field = list->fields; field && field < list->fields + list->count; field++) {
        has_it |= str_is(name, field->name);
        field->form.type =
            str_is(name, field->name) && !field->has_own_type ? type : field->form.type;
    }
    return has_it;
}

bool rules_set_type(struct rules *rules, const char *spec, struct error *err)
{
    struct str type_name = str_of(spec);
    struct str name = str_trim(str_cut(&type_name, '='));
    enum typed_type type;
    bool has_it = false;
    if (!type_name.ptr) {
        return error_set(err, "field-type: expected NAME=TYPE, as in price=price");
    }
    if (!typed_find(type_name, &type, err)) {
        return error_wrap(err, "field-type");
    }
    name.len -= str_ends(name, "[]") ? 2 : 0;
    for (size_t i = 0; i < rules->count; i++) {
        has_it |= set_type_in(&rules->rules[i].fields, name, type);
        has_it |= set_type_in(&rules->rules[i].item_fields, name, type);
    }
    return has_it || !rules->selectors ||
           error_set(err, "field-type names \"%.*s\", but no field has that name",
                     STR_ARG(str_head(name, RULES_MAX_NAME_BYTES)));
}

static void clear_list(struct field_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->fields[i].name);
        selector_clear(&list->fields[i].selector);
        pattern_free(list->fields[i].form.regex);
        free(list->fields[i].form.locale);
    }
    free(list->fields);
}

void rules_clear(struct rules *rules)
{
    for (size_t i = 0; i < rules->count; i++) {
        pattern_free(rules->rules[i].url);
        clear_list(&rules->rules[i].fields);
        clear_list(&rules->rules[i].items);
        clear_list(&rules->rules[i].item_fields);
        clear_list(&rules->rules[i].follow);
        clear_list(&rules->rules[i].next);
        clear_list(&rules->rules[i].content);
        clear_list(&rules->rules[i].content_exclude);
        free(rules->rules[i].key);
        free(rules->rules[i].next_param);
    }
    free(rules->rules);
    *rules = (struct rules){0};
}
