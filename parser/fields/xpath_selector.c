#include "parser/fields/xpath_selector.h"

#include <libxml/xpathInternals.h>
#include <math.h>

#include "common/core/base/mem.h"
#include "parser/dom/node.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

struct xpath_selector {
    xmlXPathCompExprPtr expression;
    xmlXPathCompExprPtr without_tbody; /* for a path pasted from a browser; may be NULL */
};

/* What may precede a bracket without being a function. */
static const char *const KEYWORDS[] = {
    "and", "or", "div", "mod", "node", "text", "comment", "processing-instruction",
};

static bool is_callable(xmlXPathContextPtr context, struct str name)
{
    for (size_t i = 0; i < COUNT_OF(KEYWORDS); i++) {
        if (str_is(name, KEYWORDS[i])) {
            return true;
        }
    }
    char *copy = str_dup(name);
    bool known = !str_starts(name, "css-") && xmlXPathFunctionLookup(context, BAD_CAST copy);
    free(copy);
    return known;
}

/* libxml2 would look a function up only when a page first leads to the call. */
static bool check_functions(xmlXPathContextPtr context, struct cursor cursor)
{
    while (*cursor.at) {
        const char *closing = strchr("'\"", *cursor.at) ? strchr(cursor.at + 1, *cursor.at) : NULL;
        if (!ascii_is_alpha(*cursor.at)) {
            cursor.at = (closing ? closing : cursor.at) + 1;
            continue;
        }
        struct cursor start = cursor;
        struct str name = {cursor.at, strspn(cursor.at, NAME_CHARACTERS)};
        cursor.at += name.len;
        cursor_skip_space(&cursor);
        if (cursor.at[0] == ':' && cursor.at[1] != ':') {
            return cursor_fail(&start, "no prefix is defined; for a name with a colon, use name()");
        }
        if (*cursor.at == '(' && !is_callable(context, name)) {
            return cursor_fail(&start, "XPath 1.0 has no such function");
        }
        cursor.at += strspn(cursor.at, ":");
    }
    return true;
}

static xmlXPathCompExprPtr compile(xmlXPathContextPtr context, const char *text)
{
    xmlResetError(&context->lastError);
    context->depth = 0;
    return xmlXPathCtxtCompile(context, BAD_CAST text);
}

static xmlXPathObjectPtr evaluate(xmlXPathCompExprPtr expression, xmlXPathContextPtr context,
                                  xmlNode *scope)
{
    context->node = scope;
    context->depth = 0;
    context->contextSize = 1;
    context->proximityPosition = 1;
    return xmlXPathCompiledEval(expression, context);
}

/* Arguments are counted and their types checked only in a run. */
static bool runs_on_empty_document(xmlXPathCompExprPtr expression, xmlXPathContextPtr context)
{
    context->doc = mem_check(xmlNewDoc(NULL));
    xmlXPathObjectPtr result = evaluate(expression, context, (xmlNode *)context->doc);
    bool survives = result;
    xmlXPathFreeObject(result);
    xmlFreeDoc(context->doc);
    context->doc = NULL;
    return survives;
}

static bool check(xmlXPathContextPtr context, struct cursor *cursor)
{
    if (!check_functions(context, *cursor)) {
        return false;
    }
    xmlXPathCompExprPtr expression = compile(context, cursor->at);
    if (!expression) {
        cursor->at += strnlen(cursor->at, (size_t)context->lastError.int1);
        return cursor_fail(cursor, "not valid XPath 1.0");
    }
    bool ok = runs_on_empty_document(expression, context) ||
              cursor_fail(cursor, "a function or an operator is given the wrong arguments");
    xmlXPathFreeCompExpr(expression);
    return ok;
}

/* Whether `rest` begins with a step to the children called tr, given what is `written` before it.
 * After tbody the step needs no help. */
static bool begins_row_step(struct str written, const char *rest)
{
    rest += str_starts(str_of(rest), "child::") ? strlen("child::") : 0;
    if (strncmp(rest, "tr", 2) != 0 || strspn(rest, NAME_CHARACTERS) != 2) {
        return false;
    }
    bool touches_name = strchr(NAME_CHARACTERS, written.ptr[written.len - 1]);
    written = str_trim(written);
    return !touches_name && !strchr("@:$", written.ptr[written.len - 1]) &&
           !str_ends(written, "//") && !str_ends(written, "tbody/");
}

/* A table's rows are in a tbody even if the source has none, and table/tr is what one writes from
 * such a source. These steps lead from an element to itself and to each tbody in it, where those
 * have rows. XPath 1.0 allows no union within a path. */
#define TO_PARENTS_OF_ROWS "*[self::tr or self::tbody]/descendant-or-self::tr[1]/../"

/* The brackets keep libxml2 from its streaming matcher, which has limits of its own. */
static xmlXPathCompExprPtr compile_without(xmlXPathContextPtr context, const char *text,
                                           const char *step)
{
    struct buf rewritten = {0};
    buf_add_char(&rewritten, '(');
    while (*text) {
        const char *closing = strchr("'\"", *text) ? strchr(text + 1, *text) : NULL;
        if (step && str_starts(str_of(text), step)) {
            text += strlen(step) - 1;
            continue;
        }
        if (strchr("tc", *text) && begins_row_step(buf_str(&rewritten), text)) {
            buf_add_text(&rewritten, TO_PARENTS_OF_ROWS);
        }
        size_t len = closing ? (size_t)(closing - text) + 1 : 1;
        buf_add(&rewritten, (struct str){text, len});
        text += len;
    }
    buf_add_char(&rewritten, ')');
    xmlXPathCompExprPtr expression = compile(context, buf_text(&rewritten));
    buf_clear(&rewritten);
    return expression;
}

struct xpath_selector *xpath_selector_new(struct evaluator *evaluator, struct cursor *cursor)
{
    if (!check(evaluator->context, cursor)) {
        return NULL;
    }
    xmlXPathCompExprPtr expression = compile_without(evaluator->context, cursor->at, NULL);
    if (!expression) {
        cursor->at += strlen(cursor->at);
        cursor_fail(cursor, "not valid XPath 1.0");
        return NULL;
    }
    struct xpath_selector *selector = mem_new(sizeof *selector);
    selector->expression = expression;
    if (strstr(cursor->at, "/tbody/")) {
        selector->without_tbody = compile_without(evaluator->context, cursor->at, "/tbody/");
    }
    return selector;
}

void xpath_selector_free(struct xpath_selector *selector)
{
    if (selector) {
        xmlXPathFreeCompExpr(selector->expression);
        xmlXPathFreeCompExpr(selector->without_tbody);
        free(selector);
    }
}

static bool deliver_node(xmlNode *node, struct match_sink sink)
{
    struct match match = {.node = node};
    if (node->type == XML_ATTRIBUTE_NODE) {
        const char *value = node->children ? (const char *)node->children->content : NULL;
        match = (struct match){.text = str_of(value ? value : ""),
                               .attribute = (const char *)node->name};
    } else if (node->type == XML_NAMESPACE_DECL ||
               (node_is_text(node) && str_trim(str_of((const char *)node->content)).len == 0)) {
        return true;
    }
    return sink.on_match(sink.ctx, &match);
}

static void deliver_scalar(xmlXPathObjectPtr result, struct match_sink sink)
{
    if (result->type == XPATH_NUMBER && !isfinite(result->floatval)) {
        return;
    }
    char *text = mem_check(xmlXPathCastToString(result));
    struct match match = {0};
    *(result->type == XPATH_STRING ? &match.text : &match.json) = str_of(text);
    sink.on_match(sink.ctx, &match);
    xmlFree(text);
}

void xpath_selector_each(const struct xpath_selector *selector, struct evaluator *evaluator,
                         xmlNode *scope, struct match_sink sink)
{
    if (!evaluator_has_time(evaluator) || !evaluator_prepare_xpath(evaluator)) {
        return;
    }
    /* Where a page has some tbody, only the lack of any node shows that another table has none. */
    bool may_lack_tbody = selector->without_tbody && evaluator->has_tbody;
    xmlXPathObjectPtr result = evaluate(
        selector->without_tbody && !may_lack_tbody ? selector->without_tbody : selector->expression,
        evaluator->context, scope);
    if (result && may_lack_tbody && result->type == XPATH_NODESET &&
        !xmlXPathCastToBoolean(result)) {
        xmlXPathFreeObject(result);
        result = evaluate(selector->without_tbody, evaluator->context, scope);
    }
    if (result && result->type != XPATH_NODESET) {
        deliver_scalar(result, sink);
    } else if (result) {
        bool more = true;
        for (int i = 0; more && i < xmlXPathNodeSetGetLength(result->nodesetval); i++) {
            more =
                evaluator_has_time(evaluator) && deliver_node(result->nodesetval->nodeTab[i], sink);
        }
    }
    xmlXPathFreeObject(result);
}
