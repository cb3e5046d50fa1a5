#include "parser/dom/formula.h"

#include "common/core/base/mem.h"

/* This module lies below node.h, which writes formulas into a field's text. */
static bool is(const xmlNode *node, const char *name)
{
    return node && node->type == XML_ELEMENT_NODE && node->name[0] == (xmlChar)name[0] &&
           strcmp((const char *)node->name, name) == 0;
}

static struct str attribute(const xmlNode *element, const char *name)
{
    const xmlAttr *found = xmlHasProp(element, (const xmlChar *)name);
    return str_of(found && found->children ? (const char *)found->children->content : NULL);
}

static bool is_tex_script(const xmlNode *node)
{
    return is(node, "script") && str_starts_nocase(attribute(node, "type"), "math/tex");
}

/* As deep as DOM_MAX_DEPTH. */
static const xmlNode *find(const xmlNode *node, bool (*is_wanted)(const xmlNode *), int levels)
{
    if (is_wanted(node)) {
        return node;
    }
    const xmlNode *found = NULL;
    for (node = levels ? node->children : NULL; node && !found; node = node->next) {
        found = find(node, is_wanted, levels - 1);
    }
    return found;
}

static bool is_math(const xmlNode *node)
{
    return is(node, "math");
}

static bool is_tex_annotation(const xmlNode *node)
{
    return is(node, "annotation") && str_contains_nocase(attribute(node, "encoding"), "tex") &&
           !str_starts_nocase(attribute(node, "encoding"), "text/");
}

static bool precedes_script(const xmlNode *element)
{
    const xmlNode *next = xmlNextElementSibling((xmlNode *)element);
    return is_tex_script(next) || (next && is_tex_script(xmlNextElementSibling((xmlNode *)next)));
}

enum formula_role formula_role_of(const xmlNode *element, struct str classes)
{
    if (is_math(element) || is_tex_script(element)) {
        return FORMULA_WHOLE;
    }
    if (str_starts(classes, "MathJax") && precedes_script(element)) {
        return FORMULA_SHADOW;
    }
    bool wraps = str_is(classes, "katex") || str_starts(classes, "mwe-math-element") ||
                 is(element, "mjx-container");
    return wraps && find(element, is_math, 2) ? FORMULA_WHOLE : FORMULA_NONE;
}

static struct str text_of(const xmlNode *element)
{
    const xmlNode *text = element->children;
    return str_trim(
        str_of(text && text->type != XML_ELEMENT_NODE ? (const char *)text->content : NULL));
}

static void add_linear(struct buf *out, const xmlNode *node);

static bool is_compound(const xmlNode *node)
{
    while (xmlChildElementCount((xmlNode *)node) == 1) {
        node = xmlFirstElementChild((xmlNode *)node);
    }
    return xmlFirstElementChild((xmlNode *)node) != NULL;
}

/* What stands between an element's operands. */
static const struct layout {
    const char *name, *before, *joints, *after;
} LAYOUTS[] = {
    {"mfrac", "", "/", ""},       {"msup", "", "^", ""},        {"msub", "", "_", ""},
    {"msubsup", "", "_^", ""},    {"mover", "", "^", ""},       {"munder", "", "_", ""},
    {"munderover", "", "_^", ""}, {"mroot", "root(", ",", ")"}, {"msqrt", "√(", "", ")"},
    {"mfenced", "(", ",", ")"},   {"mtable", "[", ";", "]"},    {"mtr", "", ",", ""},
};

static void add_operands(struct buf *out, const xmlNode *element, const struct layout *layout)
{
    const char *joint = NULL;
    buf_add_text(out, layout->before);
    for (const xmlNode *child = xmlFirstElementChild((xmlNode *)element); child;
         child = xmlNextElementSibling((xmlNode *)child)) {
        bool is_bracketed =
            strchr("/^_", layout->joints[0]) && layout->joints[0] && is_compound(child);
        buf_add(out, str_head(str_of(joint), 1));
        joint = !joint ? layout->joints : joint[0] && joint[1] ? joint + 1 : joint;
        buf_add_text(out, is_bracketed ? "(" : "");
        add_linear(out, child);
        buf_add_text(out, is_bracketed ? ")" : "");
    }
    buf_add_text(out, layout->after);
}

/* As deep as DOM_MAX_DEPTH. A number before a fraction is kept apart from its numerator. */
static void add_linear(struct buf *out, const xmlNode *node)
{
    if (node->type == XML_TEXT_NODE) {
        buf_add(out, str_trim(str_of((const char *)node->content)));
    }
    if (node->type != XML_ELEMENT_NODE ||
        str_starts(str_of((const char *)node->name), "annotation")) {
        return;
    }
    if ((is(node, "mfrac") || is(node, "mn") || is(node, "mtext")) && out->len &&
        ascii_is_digit(out->ptr[out->len - 1])) {
        buf_add_char(out, ' ');
    }
    for (size_t i = 0; i < COUNT_OF(LAYOUTS); i++) {
        if (is(node, LAYOUTS[i].name)) {
            add_operands(out, node, &LAYOUTS[i]);
            return;
        }
    }
    for (const xmlNode *child = node->children; child; child = child->next) {
        add_linear(out, child);
    }
}

bool formula_add(struct buf *out, const xmlNode *element)
{
    const xmlNode *math = find(element, is_math, 2);
    const xmlNode *source = math ? find(math, is_tex_annotation, 3) : element;
    struct str tex = source ? text_of(source) : str_trim(attribute(math, "alttext"));
    if (tex.len || !math) {
        buf_add(out, tex);
        return true;
    }
    add_linear(out, math);
    return false;
}
