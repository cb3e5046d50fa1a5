#include "parser/login/form.h"

#include "common/core/base/text.h"
#include "parser/dom/attribute.h"
#include "parser/dom/dom.h"
#include "parser/dom/node_text.h"

enum {
    LONGEST_LIST = 300,
    MOST_FORMS = 50
};

static bool is_control(const xmlNode *node)
{
    return node_is(node, "input") || node_is(node, "select") || node_is(node, "textarea") ||
           node_is(node, "button");
}

static bool belongs_to(const xmlNode *control, const xmlNode *form)
{
    struct str owner = attribute_get(control, "form");
    if (owner.ptr) {
        return str_equal(owner, attribute_get(form, "id"));
    }
    if (dom_form_of(control)) {
        return dom_form_of(control) == form;
    }
    while (control && control != form) {
        control = control->parent;
    }
    return control != NULL;
}

/* Returns the form's next control after `node`, that is not disabled. */
static const xmlNode *next_control(xmlDocPtr dom, const xmlNode *form, const xmlNode *node)
{
    do {
        node = node_next(node ? node : (const xmlNode *)dom, (const xmlNode *)dom);
    } while (node &&
             !(is_control(node) && !node_attribute(node, "disabled") && belongs_to(node, form)));
    return node;
}

static bool has_type(const xmlNode *control, const char *type)
{
    return str_is_nocase(attribute_get(control, "type"), type);
}

/* Appends the names of the fields that a person would fill in, while `names` is short. */
static bool has_fields(xmlDocPtr dom, const xmlNode *form, const json_t *fill, struct buf *names)
{
    json_t *lacking = json_copy((json_t *)fill);
    for (const xmlNode *control = NULL; (control = next_control(dom, form, control));) {
        const char *name = node_attribute(control, "name");
        json_object_del(lacking, name ? name : "");
        if (name && !has_type(control, "hidden") && names->len < LONGEST_LIST) {
            buf_printf(names, "%s%.40s", names->len ? ", " : "", name);
        }
    }
    bool has_all = json_object_size(lacking) == 0;
    json_decref(lacking);
    return has_all;
}

const xmlNode *form_find(xmlDocPtr dom, const json_t *fill, struct error *err)
{
    const xmlNode *root = (const xmlNode *)dom;
    const xmlNode *node = root;
    struct buf names = {0};
    for (int forms = 0; node; node = forms < MOST_FORMS ? node_next(node, root) : NULL) {
        forms += node_is(node, "form");
        if (node_is(node, "form") && has_fields(dom, node, fill, &names)) {
            break;
        }
    }
    if (!node) {
        error_set(err, "no form there has every field of fill; %s%s",
                  names.len ? "its fields are " : "it has no form with any field",
                  buf_text(&names));
    }
    buf_clear(&names);
    return node;
}

static void add_pair(json_t *pairs, struct str name, struct str value)
{
    json_array_append_new(pairs, json_pack("[oo]", text_to_json(name), text_to_json(value)));
}

static void add_option(json_t *pairs, struct str name, const xmlNode *option)
{
    struct buf text = {0};
    node_text_add(&text, option);
    struct str value = attribute_get(option, "value");
    add_pair(pairs, name, value.ptr ? value : buf_str(&text));
    buf_clear(&text);
}

static void add_selected(json_t *pairs, struct str name, const xmlNode *select)
{
    const xmlNode *chosen = NULL;
    bool is_multiple = node_attribute(select, "multiple");
    for (const xmlNode *node = select; node; node = node_next(node, select)) {
        if (!node_is(node, "option") || node_attribute(node, "disabled")) {
            continue;
        }
        if (is_multiple && node_attribute(node, "selected")) {
            add_option(pairs, name, node);
        }
        chosen = !chosen || node_attribute(node, "selected") ? node : chosen;
    }
    if (chosen && !is_multiple) {
        add_option(pairs, name, chosen);
    }
}

static bool is_submit_button(const xmlNode *control)
{
    return node_is(control, "button") ? !has_type(control, "button") && !has_type(control, "reset")
                                      : has_type(control, "submit") || has_type(control, "image");
}

static void add_button(struct form_request *request, struct str name, const xmlNode *button)
{
    struct buf axis = {0};
    request->action = node_attribute(button, "formaction") ? attribute_get(button, "formaction")
                                                           : request->action;
    request->method = node_attribute(button, "formmethod") ? attribute_get(button, "formmethod")
                                                           : request->method;
    for (const char *letter = "xy"; has_type(button, "image") && *letter; letter++) {
        buf_truncate(&axis, 0);
        buf_printf(&axis, "%.*s%s%c", STR_ARG(name), name.len ? "." : "", *letter);
        add_pair(request->pairs, buf_str(&axis), STR("0"));
    }
    if (name.len && !axis.len) {
        add_pair(request->pairs, name, attribute_get(button, "value"));
    }
    buf_clear(&axis);
}

static void add_untouched(json_t *pairs, struct str name, const xmlNode *control)
{
    struct str value = attribute_get(control, "value");
    if (node_is(control, "select")) {
        add_selected(pairs, name, control);
    } else if (node_is(control, "textarea")) {
        add_pair(pairs, name,
                 str_of(control->children ? (const char *)control->children->content : ""));
    } else if (has_type(control, "checkbox") || has_type(control, "radio")) {
        if (node_attribute(control, "checked")) {
            add_pair(pairs, name, value.ptr ? value : STR("on"));
        }
    } else if (!has_type(control, "button") && !has_type(control, "reset")) {
        add_pair(pairs, name, value);
    }
}

struct form_request form_fill(xmlDocPtr dom, const xmlNode *form, const json_t *fill)
{
    struct form_request request = {attribute_get(form, "action"), attribute_get(form, "method"),
                                   attribute_get(form, "enctype"), json_array()};
    json_t *untyped = json_copy((json_t *)fill);
    bool is_pressed = false;
    for (const xmlNode *control = NULL; (control = next_control(dom, form, control));) {
        struct str name = attribute_get(control, "name");
        const json_t *typed = name.len ? json_object_get(fill, name.ptr) : NULL;
        if (typed) {
            if (json_object_del(untyped, name.ptr) == 0) {
                add_pair(request.pairs, name, str_of(json_string_value(typed)));
            }
            is_pressed |= is_submit_button(control);
        } else if (is_submit_button(control)) {
            if (!is_pressed) {
                add_button(&request, name, control);
            }
            is_pressed = true;
        } else if (name.len) {
            add_untouched(request.pairs, name, control);
        }
    }
    json_decref(untyped);
    return request;
}
