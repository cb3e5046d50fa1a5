#include "parser/dom/node.h"

#include "common/core/base/mem.h"
#include "parser/html/directive.h"

enum {
    MOST_SIBLINGS_COMPARED = 16
};

xmlNode *node_next(const xmlNode *node, const xmlNode *root)
{
    if (node->children && (node->type == XML_ELEMENT_NODE || node == root)) {
        return node->children;
    }
    while (node != root && !node->next) {
        node = node->parent;
    }
    return node == root ? NULL : node->next;
}

const char *node_attribute(const xmlNode *node, const char *name)
{
    const xmlAttr *attribute = node->type == XML_ELEMENT_NODE ? node->properties : NULL;
    while (attribute && (attribute->name[0] != (xmlChar)name[0] ||
                         strcmp((const char *)attribute->name, name) != 0)) {
        attribute = attribute->next;
    }
    if (!attribute) {
        return NULL;
    }
    const xmlNode *value = attribute->children;
    return value && value->content ? (const char *)value->content : "";
}

static bool has_only_digits(const xmlNode *root)
{
    bool has_digit = false;
    for (const xmlNode *node = root; node; node = node_next(node, root)) {
        const char *text = node_is_text(node) ? (const char *)node->content : "";
        if (text[strspn(text, "0123456789 \t\r\n")] ||
            (node != root && node_is(node, (const char *)root->name))) {
            return false;
        }
        has_digit |= strpbrk(text, "0123456789") != NULL;
    }
    return has_digit;
}

bool node_is_gutter(const xmlNode *node, struct str classes)
{
    static const char *const NAMES[] = {"linenos", "lineno",       "ln",          "lnt",
                                        "gutter",  "rouge-gutter", "line-number", "linenumber"};
    struct str name = str_cut(&classes, ' ');
    for (size_t i = 0; name.len && i < COUNT_OF(NAMES); i++) {
        if (name.ptr[0] == NAMES[i][0] && str_is(name, NAMES[i])) {
            const xmlNode *parent = node->parent;
            bool is_in_code = node_is(node, "td") || node_is(node, "pre");
            for (int level = 0; parent && level < 3; level++, parent = parent->parent) {
                is_in_code |= node_is(parent, "pre") || node_is(parent, "code");
            }
            return is_in_code && has_only_digits(node);
        }
    }
    return false;
}

bool node_is_struck(const xmlNode *node)
{
    if (node_is(node, "del") || node_is(node, "s") || node_is(node, "strike")) {
        return true;
    }
    const char *style = node_attribute(node, "style");
    const char *classes = node_attribute(node, "class");
    return (style && strstr(style, "line-through")) ||
           (classes && strstr(classes, "line-through") &&
            directive_has_word(str_of(classes), "line-through"));
}

static struct str first_class(const xmlNode *node)
{
    struct str classes = str_of(node_attribute(node, "class"));
    return str_starts(classes, "lang") ? STR("lang") : str_cut(&classes, ' ');
}

/* A highlighter's tokens differ in their classes, or have plain text between them. */
bool node_is_next_listing(const xmlNode *node)
{
    if (!node_is(node, "code") || !node_is(node->prev, "code") || !node_is(node->parent, "pre")) {
        return false;
    }
    const xmlNode *child = node->parent->children;
    for (int i = 0; child && i < MOST_SIBLINGS_COMPARED; i++, child = child->next) {
        if (node_is(child, "code")
                ? !str_equal(first_class(child), first_class(node))
                : node_is_text(child) && str_trim(str_of((const char *)child->content)).len) {
            return false;
        }
    }
    return true;
}
