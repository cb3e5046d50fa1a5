#include "parser/fields/css/css_selector.h"

#include "common/core/base/mem.h"
#include "parser/dom/node.h"
#include "parser/fields/css/css.h"

struct alternative {
    struct css css;
    xmlXPathCompExprPtr test;
};

struct css_selector {
    struct alternative *alternatives;
    size_t count;
    size_t capacity;
};

static bool add_alternative(struct css_selector *selector, struct evaluator *evaluator,
                            struct cursor *cursor, bool in_item)
{
    selector->alternatives = mem_grow(selector->alternatives, &selector->capacity, selector->count,
                                      sizeof *selector->alternatives);
    struct alternative *added = &selector->alternatives[selector->count++];
    struct cursor start = *cursor;
    added->test = NULL;
    if (!css_translate(&added->css, cursor, in_item)) {
        return false;
    }
    evaluator->context->depth = 0;
    added->test = xmlXPathCtxtCompile(evaluator->context, BAD_CAST added->css.xpath);
    return added->test || cursor_fail(&start, "it has a control character, or is too complex");
}

struct css_selector *css_selector_new(struct evaluator *evaluator, struct cursor *cursor,
                                      bool in_item)
{
    struct css_selector *selector = mem_new(sizeof *selector);
    do {
        if (!add_alternative(selector, evaluator, cursor, in_item)) {
            css_selector_free(selector);
            return NULL;
        }
    } while (cursor_take(cursor, ","));
    return selector;
}

void css_selector_free(struct css_selector *selector)
{
    if (!selector) {
        return;
    }
    for (size_t i = 0; i < selector->count; i++) {
        css_clear(&selector->alternatives[i].css);
        xmlXPathFreeCompExpr(selector->alternatives[i].test);
    }
    free(selector->alternatives);
    free(selector);
}

static bool is_candidate(const struct css *css, const xmlNode *element)
{
    if (element->type != XML_ELEMENT_NODE || (css->name && !node_is(element, css->name))) {
        return false;
    }
    const char *value = css->attribute ? node_attribute(element, css->attribute) : "";
    return value && (!css->needle || strstr(value, css->needle));
}

static bool has_words(const xmlNode *node)
{
    return node_is_text(node) && str_trim(str_of((const char *)node->content)).len > 0;
}

static bool try_node(const struct alternative *alternative, xmlXPathContextPtr context,
                     xmlNode *node, struct match *match)
{
    const struct css *css = &alternative->css;
    xmlNode *element = css->takes_text ? node->parent : node;
    if (!element || !is_candidate(css, element) || (css->takes_text && !has_words(node))) {
        return false;
    }
    if (css->takes_attribute) {
        *match = (struct match){.text = str_of(node_attribute(node, css->takes_attribute)),
                                .attribute = css->takes_attribute};
    } else {
        *match = (struct match){.node = node};
    }
    context->node = element;
    context->depth = 0;
    return (match->node || match->text.ptr) &&
           xmlXPathCompiledEvalToBoolean(alternative->test, context) == 1;
}

/* The node that follows `node` and all within it, or NULL when `scope` has no more. */
static const xmlNode *node_after(const xmlNode *node, const xmlNode *scope)
{
    while (node != scope && !node->next) {
        node = node->parent;
    }
    return node == scope ? NULL : node->next;
}

void css_selector_each(const struct css_selector *selector, struct evaluator *evaluator,
                       xmlNode *scope, struct match_sink sink)
{
    /* In a browser a template's content is no part of the page, and selectors do not find it. */
    bool in_template = false;
    const xmlNode *after_template = NULL;
    for (xmlNode *node = scope; node && evaluator_has_time(evaluator);
         node = node_next(node, scope)) {
        /* Each time, because the sink may have run another selector. */
        evaluator->css.scope = scope;
        in_template &= node != after_template;
        struct match match;
        bool found = false;
        for (size_t i = 0; !found && i < selector->count; i++) {
            const struct alternative *alternative = &selector->alternatives[i];
            found = (!in_template || alternative->css.names_template) &&
                    try_node(alternative, evaluator->context, node, &match);
        }
        if (!in_template && node != scope && node_is(node, "template")) {
            in_template = true;
            after_template = node_after(node, scope);
        }
        if (found && !sink.on_match(sink.ctx, &match)) {
            return;
        }
    }
}
