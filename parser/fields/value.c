#include "parser/fields/value.h"

#include <jansson.h>

#include "common/core/base/json_text.h"
#include "parser/dom/node.h"
#include "parser/dom/node_text.h"

static bool resolve(struct value_maker *maker, struct str reference)
{
    return url_parse_in(&maker->url, reference, maker->base, maker->encoding);
}

/* An empty src is no image, and what is not http, such as mailto:, is kept as written. */
static void add_attribute(struct value_maker *maker, const char *name, struct str value)
{
    bool is_url = strcmp(name, "href") == 0 || strcmp(name, "src") == 0;
    if (is_url && value.len && resolve(maker, value)) {
        buf_add(&maker->text, url_href(&maker->url));
        value = str_skip(value, str_find(value, '#'));
    }
    buf_add(&maker->text, value);
}

/* jansson only judges: its numbers would not come out as they were written. */
static bool is_valid_json(struct str json)
{
    int flags = JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL;
    json_t *value = json_loadb(json.ptr, json.len, (size_t)flags, NULL);
    bool valid = value && str_find(json, '\0') == json.len; /* it overlooks a NUL after a number */
    json_decref(value);
    return valid;
}

static bool is_text(const struct match *match)
{
    return !match->json.ptr || match->json.ptr[0] == '"';
}

/* Absent for malformed JSON. */
static struct str text_of(struct value_maker *maker, const struct match *match, bool drops_struck)
{
    struct buf *text = &maker->text;
    buf_truncate(text, 0);
    if (match->node) {
        (drops_struck ? node_text_add_standing : node_text_add)(text, match->node);
    } else if (match->attribute) {
        add_attribute(maker, match->attribute, str_trim(match->text));
    } else if (match->text.ptr) {
        buf_add(text, str_trim(match->text));
    } else if (is_text(match)) {
        return json_text_unquote(text, match->json) ? buf_str(text) : STR_NONE;
    } else if (is_valid_json(match->json)) {
        json_text_compact(text, match->json);
    } else {
        return STR_NONE;
    }
    return buf_str(text);
}

/* An element may give its value for programs too, as <time datetime> and <meta content> do. */
static bool add_stated_value(struct value_maker *maker, const xmlNode *node, enum typed_type type,
                             struct buf *out)
{
    const char *name = node_is(node, "time")   ? "datetime"
                       : node_is(node, "data") ? "value"
                                               : "content";
    struct str stated = str_of(node_attribute(node, name));
    return stated.len &&
           typed_read(out, type, stated, conventions_find(&maker->conventions, STR_NONE), true);
}

static enum value_result add_typed(struct value_maker *maker, const struct match *match,
                                   const struct value_form *form, struct str text, struct buf *out)
{
    bool is_amount = form->type == TYPED_NUMBER || form->type == TYPED_PRICE;
    if (is_amount && !form->regex && !is_text(match) && strchr("-0123456789", text.ptr[0])) {
        buf_add(out, text);
        return VALUE_ADDED;
    }
    if (match->node && !form->regex && add_stated_value(maker, match->node, form->type, out)) {
        return VALUE_ADDED;
    }
    if (str_trim(text).len == 0) {
        return VALUE_NONE;
    }
    bool is_for_programs =
        !form->locale && (match->json.ptr || str_is(str_of(match->attribute), "content"));
    const struct conventions *conventions = conventions_find(
        &maker->conventions, form->locale ? str_of(form->locale) : maker->language);
    return typed_read(out, form->type, text, conventions, is_for_programs) ? VALUE_ADDED
                                                                           : VALUE_UNREADABLE;
}

enum value_result value_add(struct value_maker *maker, const struct match *match,
                            const struct value_form *form, struct buf *out)
{
    struct str text = text_of(maker, match, form->type != TYPED_TEXT);
    if (form->regex && text.ptr) {
        text = pattern_capture(form->regex, text);
    }
    if (!text.ptr) {
        return VALUE_NONE;
    }
    if (form->type != TYPED_TEXT) {
        return add_typed(maker, match, form, text, out);
    }
    (form->regex || is_text(match) ? json_text_string : buf_add)(out, text);
    return VALUE_ADDED;
}

static void add_link(struct value_maker *maker, struct str reference, struct buf *out)
{
    if (str_trim(reference).len && resolve(maker, reference)) {
        buf_add(out, url_href(&maker->url));
        buf_add_char(out, '\n');
    }
}

void value_add_links(struct value_maker *maker, const struct match *match, size_t max_bytes,
                     struct buf *out)
{
    const xmlNode *root = match->node;
    if (!root || root->type != XML_ELEMENT_NODE) {
        add_link(maker, is_text(match) ? text_of(maker, match, false) : STR_NONE, out);
        return;
    }
    const char *own = node_attribute(root, "href");
    own = own ? own : node_attribute(root, "src");
    add_link(maker, str_of(own), out);
    for (const xmlNode *node = root; !own && node && out->len <= max_bytes;
         node = node_next(node, root)) {
        if (node_is(node, "a") || node_is(node, "area")) {
            add_link(maker, str_of(node_attribute(node, "href")), out);
        }
    }
}

void value_maker_clear(struct value_maker *maker)
{
    buf_clear(&maker->text);
    url_clear(&maker->url);
    conventions_cache_clear(&maker->conventions);
}
