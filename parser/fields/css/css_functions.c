#include "parser/fields/css/css_functions.h"

#include <libxml/xpathInternals.h>
#include <limits.h>

#include "common/core/base/mem.h"
#include "parser/dom/node.h"

static bool same(struct str a, struct str b, bool any_case)
{
    return any_case ? str_equal_nocase(a, b) : str_equal(a, b);
}

static bool has_word(struct str list, struct str word, bool any_case)
{
    for (size_t start = 0, i = 0; i <= list.len; i++) {
        if (i == list.len || ascii_is_space(list.ptr[i])) {
            if (same((struct str){list.ptr + start, i - start}, word, any_case)) {
                return true;
            }
            start = i + 1;
        }
    }
    return false;
}

static bool passes(struct str value, const char *test, struct str wanted)
{
    bool any_case = strchr(test, 'i');
    bool starts = same(str_head(value, wanted.len), wanted, any_case);
    switch (test[0]) {
    case '=':
        return starts && value.len == wanted.len;
    case '|':
        return starts && (value.len == wanted.len || value.ptr[wanted.len] == '-');
    case '^':
        return wanted.len && starts;
    case '$':
        return wanted.len && same(str_skip(value, value.len - wanted.len), wanted, any_case);
    case '*':
        return wanted.len && (any_case ? strcasestr : strstr)(value.ptr, wanted.ptr);
    case '~':
        return wanted.len && has_word(value, wanted, any_case);
    default:
        return true;
    }
}

static void on_attribute(xmlXPathParserContextPtr ctxt, int nargs)
{
    CHECK_ARITY(3);
    char *wanted = mem_check(xmlXPathPopString(ctxt));
    char *test = mem_check(xmlXPathPopString(ctxt));
    char *name = mem_check(xmlXPathPopString(ctxt));
    const char *value = node_attribute(ctxt->context->node, name);
    xmlXPathReturnBoolean(ctxt, value && passes(str_of(value), test, str_of(wanted)));
    xmlFree(wanted);
    xmlFree(test);
    xmlFree(name);
}

/* Counts no further than just past `limit`, nor beyond an element whose position is `known`. */
static long position_of(const xmlNode *element, bool from_end, bool of_type, long limit,
                        struct css_position known)
{
    long number = 0;
    for (const xmlNode *node = element; node && number <= limit;
         node = from_end ? node->next : node->prev) {
        if (of_type ? node_is(node, (const char *)element->name) : node->type == XML_ELEMENT_NODE) {
            if (node == known.element) {
                return number + known.number;
            }
            number++;
        }
    }
    return number;
}

static void on_nth(xmlXPathParserContextPtr ctxt, int nargs)
{
    CHECK_ARITY(4);
    long offset = (long)xmlXPathPopNumber(ctxt);
    long step = (long)xmlXPathPopNumber(ctxt);
    bool of_type = xmlXPathPopBoolean(ctxt);
    bool from_end = xmlXPathPopBoolean(ctxt);
    const xmlNode *element = ctxt->context->node;

    long number;
    if (step > 0 && !from_end) {
        struct css_position *last = &((struct css_state *)ctxt->context->extra)->counted[of_type];
        number = position_of(element, false, of_type, LONG_MAX, *last);
        *last = (struct css_position){element, number};
    } else {
        long limit = step > 0 ? LONG_MAX : offset;
        number = position_of(element, from_end, of_type, limit, (struct css_position){0});
    }
    long distance = number - offset;
    xmlXPathReturnBoolean(
        ctxt, number > 0 && (step ? distance % step == 0 && distance / step >= 0 : distance == 0));
}

static void on_is_scope(xmlXPathParserContextPtr ctxt, int nargs)
{
    CHECK_ARITY(0);
    const struct css_state *state = ctxt->context->extra;
    const xmlNode *node = ctxt->context->node;
    bool whole_page = state->scope->type != XML_ELEMENT_NODE;
    xmlXPathReturnBoolean(ctxt, (whole_page ? node->parent : node) == state->scope);
}

static void on_in_scope(xmlXPathParserContextPtr ctxt, int nargs)
{
    CHECK_ARITY(0);
    const struct css_state *state = ctxt->context->extra;
    const xmlNode *node = ctxt->context->node;
    while (node && node != state->scope) {
        node = node->parent;
    }
    xmlXPathReturnBoolean(ctxt, node != NULL);
}

static void on_in_template(xmlXPathParserContextPtr ctxt, int nargs)
{
    CHECK_ARITY(0);
    const struct css_state *state = ctxt->context->extra;
    const xmlNode *node = ctxt->context->node->parent;
    while (node && node != state->scope && !node_is(node, "template")) {
        node = node->parent;
    }
    /* An item's siblings lie outside the scope, and may share a template with it. */
    const xmlNode *above_scope = node ? state->scope : NULL;
    while (above_scope && above_scope != node) {
        above_scope = above_scope->parent;
    }
    xmlXPathReturnBoolean(ctxt, node != above_scope);
}

void css_functions_register(xmlXPathContextPtr context, struct css_state *state)
{
    context->extra = state;
    xmlXPathRegisterFunc(context, BAD_CAST "css-attribute", on_attribute);
    xmlXPathRegisterFunc(context, BAD_CAST "css-nth", on_nth);
    xmlXPathRegisterFunc(context, BAD_CAST "css-is-scope", on_is_scope);
    xmlXPathRegisterFunc(context, BAD_CAST "css-in-scope", on_in_scope);
    xmlXPathRegisterFunc(context, BAD_CAST "css-in-template", on_in_template);
}
