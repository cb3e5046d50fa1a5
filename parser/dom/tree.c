#include "parser/dom/tree.h"

#include "common/core/base/mem.h"
#include "parser/dom/closing.h"
#include "parser/dom/doctype.h"
#include "parser/dom/formatting.h"
#include "parser/dom/node.h"
#include "parser/dom/table.h"

/* For nesting, an element of SVG or MathML is one of these two, whatever its name. */
static const struct element FOREIGN = {"", ELEMENT_INLINE, 0};
static const struct element FOREIGN_AROUND_HTML = {"", ELEMENT_INLINE, ELEMENT_SCOPE};

/* `name` is not empty. */
static const struct element *find_element(struct tree *tree, const char *name)
{
    size_t letters = (unsigned char)name[0] * 7U + (unsigned char)name[1];
    const struct element **recent = &tree->recent[letters % COUNT_OF(tree->recent)];
    if (!*recent || !element_is(*recent, name)) {
        *recent = element_find(name);
    }
    return *recent;
}

static xmlNode *append_element(struct tree *tree, xmlNode *parent, const char *name)
{
    xmlNode *node = document_new_element(&tree->stack.document, name, element_find(name));
    document_put((struct document_place){parent, NULL}, node);
    return node;
}

static void begin_section(struct tree *tree, xmlNode *node)
{
    stack_close_from(&tree->stack, 1);
    tree->stack.open[0] =
        (struct open_element){.node = node, .element = document_element_of(node), .depth = 2};
}

void tree_init(struct tree *tree, struct str html)
{
    tree->stack.count = 1;
    tree->has_quirks = true;
    document_init(&tree->stack.document, html);
    xmlNode *root = append_element(tree, (xmlNode *)tree->stack.document.doc, "html");
    tree->head = append_element(tree, root, "head");
    tree->body = append_element(tree, root, "body");
    begin_section(tree, tree->head);
}

xmlDocPtr tree_finish(struct tree *tree)
{
    stack_flush_text(&tree->stack);
    buf_clear(&tree->stack.text);
    return document_finish(&tree->stack.document);
}

static bool is_in_head(struct tree *tree)
{
    return stack_current(&tree->stack)->node == tree->head;
}

bool tree_is_in_foreign(struct tree *tree)
{
    return stack_current(&tree->stack)->language != FOREIGN_HTML;
}

static void leave_foreign(struct stack *stack)
{
    while (stack_current(stack)->inner_language != FOREIGN_HTML) {
        stack_pop(stack);
    }
}

static struct open_element *push(struct tree *tree, const char *name, const struct element *element,
                                 const struct html_tag *tag, bool fits_table)
{
    xmlNode *node = document_new_element(&tree->stack.document, name, element);
    document_add_attributes(&tree->stack.document, node, tag);
    return stack_push(&tree->stack, node, element, fits_table);
}

/* Returns the language of a start tag that comes within `outer`, and sets that of its content. */
static enum foreign_language language_of(struct tree *tree, const struct html_tag *tag,
                                         enum foreign_language outer, enum foreign_language *inner)
{
    tree->foreign.levels[0].language = outer;
    tree->foreign.depth = 1;
    enum foreign_language language = foreign_track(&tree->foreign, tag);
    *inner = foreign_language(&tree->foreign);
    return language;
}

/* False if the tag is one of HTML that ends the foreign content. */
static bool open_foreign(struct tree *tree, const char *name, const struct html_tag *tag,
                         enum foreign_language outer)
{
    enum foreign_language inner;
    if (language_of(tree, tag, outer, &inner) == FOREIGN_HTML) {
        leave_foreign(&tree->stack);
        return false;
    }
    struct open_element *open =
        push(tree, name, inner == FOREIGN_HTML ? &FOREIGN_AROUND_HTML : &FOREIGN, tag, false);
    open->language = outer;
    open->inner_language = inner;
    if (tag->self_closing) {
        stack_pop(&tree->stack);
    }
    return true;
}

/* <html>, <head> and <body> are there from the start, and their tags only bring attributes. */
static void open_implied(struct tree *tree, const struct element *element,
                         const struct html_tag *tag)
{
    struct document *document = &tree->stack.document;
    document->nodes++;
    if (stack_current(&tree->stack)->is_inert) {
        return;
    }
    if (element_is(element, "html")) {
        document_add_attributes(document, tree->head->parent, tag);
    } else if (element_is(element, "body")) {
        if (is_in_head(tree)) {
            begin_section(tree, tree->body);
        }
        document_add_attributes(document, tree->body, tag);
    } else if (is_in_head(tree) && !tree->head->properties) {
        document_add_attributes(document, tree->head, tag);
    }
}

static void leave_head_for(struct tree *tree, const struct element *element)
{
    if (element->traits & ELEMENT_IN_HEAD &&
        !(tree->head_has_ended && element_is(element, "noscript"))) {
        return;
    }
    begin_section(tree, tree->body);
    /* A response that begins with a row is meant for a script to put into a table. Its parts are
     * kept, as they are in a template. */
    if (element_is_table_part(element) && !tree->has_begun) {
        tree->stack.open[0].context = element_find("template");
    }
}

/* Whether it stays where it is between a table's cells, although it is no part of the table. */
static bool is_allowed_between_cells(const struct element *element, const struct html_tag *tag)
{
    return element_is(element, "script") || element_is(element, "style") ||
           element_is(element, "template") || element_is(element, "form") ||
           (element_is(element, "input") &&
            str_is_nocase(html_tag_get(tag, STR("type")), "hidden"));
}

static bool reopens_formatting(const struct element *element)
{
    if (element_is_block(element)) {
        return element_is(element, "xmp") || element_is(element, "legend");
    }
    return !(element->traits &
             (ELEMENT_IN_HEAD | ELEMENT_RAW | ELEMENT_TEXT_ONLY | ELEMENT_RUBY)) &&
           !element_is(element, "source") && !element_is(element, "track") &&
           !element_is(element, "param");
}

/* Readies the open elements for one that is no part of a table. False if it is not to be opened. */
static bool prepare(struct tree *tree, const struct element *element)
{
    struct stack *stack = &tree->stack;
    if (element->kind == ELEMENT_TABLE && table_is_between_cells(stack)) {
        table_close(stack, element);
    }
    if (!(element->kind == ELEMENT_TABLE && tree->has_quirks) && !closing_before(stack, element)) {
        return false;
    }
    if (element->kind == ELEMENT_LINK) {
        formatting_close_earlier(stack, element);
    } else if (element_is(element, "nobr")) {
        formatting_reopen(stack);
        formatting_close(stack, element);
    }
    if (stack->formatting_count && reopens_formatting(element)) {
        formatting_reopen(stack);
    }
    return true;
}

/* Returns whether the element is open. */
static bool open_content(struct tree *tree, const char *name, const struct element *element,
                         const struct html_tag *tag)
{
    struct stack *stack = &tree->stack;
    if (!element_is(element, "template")) {
        table_leave_columns(stack);
    }
    bool is_form = element_is(element, "form");
    bool is_page_form = is_form && !stack_current(stack)->is_inert;
    bool fits_table = table_is_between_cells(stack) && is_allowed_between_cells(element, tag);
    if ((is_page_form && tree->form) || (!fits_table && !prepare(tree, element))) {
        stack->document.nodes++;
        return false;
    }
    if (element->traits & ELEMENT_FOREIGN) {
        open_foreign(tree, name, tag, element_is(element, "svg") ? FOREIGN_SVG : FOREIGN_MATH);
        return false;
    }
    xmlNode *node = push(tree, name, element, tag, fits_table)->node;
    node->_private = stack_current(stack)->is_inert ? NULL : tree->form;
    tree->form = is_page_form ? node : tree->form;
    if (element->traits & ELEMENT_FORMATTING) {
        formatting_add(stack);
    } else if (is_form && fits_table) {
        stack_pop(stack);
        return false;
    }
    return true;
}

static bool open_html(struct tree *tree, const char *name, const struct element *element,
                      const struct html_tag *tag)
{
    if (element->traits & ELEMENT_IMPLIED) {
        open_implied(tree, element, tag);
        return false;
    }
    if (is_in_head(tree)) {
        leave_head_for(tree, element);
    }
    if (!element_is_table_part(element)) {
        return open_content(tree, name, element, tag);
    }
    if (!table_prepare(&tree->stack, element)) {
        tree->stack.document.nodes++;
        return false;
    }
    push(tree, name, element, tag, true);
    return true;
}

const struct element *tree_open(struct tree *tree, const char *name, const struct html_tag *tag)
{
    enum foreign_language outer = stack_current(&tree->stack)->inner_language;
    if (outer != FOREIGN_HTML && open_foreign(tree, name, tag, outer)) {
        return NULL;
    }
    name = name[0] == 'i' && strcmp(name, "image") == 0 ? "img" : name;
    const struct element *element = find_element(tree, name);
    bool is_open = open_html(tree, name, element, tag);
    tree->has_begun = true;
    if (is_open && element->traits & ELEMENT_VOID) {
        stack_pop(&tree->stack);
        return NULL;
    }
    return is_open ? element : NULL;
}

static bool close_foreign(struct stack *stack, const char *name)
{
    for (size_t at = stack->count - 1;
         stack_reaches(stack, at) && stack->open[at].language != FOREIGN_HTML; at--) {
        if (node_is(stack->open[at].node, name)) {
            stack_close_from(stack, at);
            return true;
        }
    }
    return false;
}

/* What is open within a form stays open after its end tag. */
static bool close_form(struct tree *tree)
{
    struct stack *stack = &tree->stack;
    size_t at = tree->form ? stack_find_node(stack, tree->form) : 0;
    tree->form = NULL;
    if (!at || !stack_is_in_scope(stack, at)) {
        return false;
    }
    closing_implied(stack, "");
    stack_remove(stack, at);
    return true;
}

static bool close_html(struct tree *tree, const char *name, const struct element *element)
{
    struct stack *stack = &tree->stack;
    if (element->kind == ELEMENT_TABLE || element_is_table_part(element)) {
        return table_close(stack, element);
    }
    if (element_is(element, "form") && !stack_current(stack)->is_inert) {
        return close_form(tree);
    }
    return (element->traits & ELEMENT_FORMATTING && formatting_close(stack, element)) ||
           closing_by_tag(stack, name, element);
}

/* </br> is read as <br>, and </p> with no paragraph open as an empty one. */
static void add_for_end_tag(struct tree *tree, const struct element *element)
{
    leave_foreign(&tree->stack);
    if (element->kind == ELEMENT_PARAGRAPH && closing_by_tag(&tree->stack, "p", element)) {
        return;
    }
    if (tree_open(tree, element->name, &(struct html_tag){.name = str_of(element->name)})) {
        stack_pop(&tree->stack);
    }
}

void tree_close(struct tree *tree, const char *name)
{
    if (close_foreign(&tree->stack, name)) {
        return;
    }
    const struct element *element = find_element(tree, name);
    if (element->kind == ELEMENT_BREAK ||
        (element->kind == ELEMENT_PARAGRAPH && !is_in_head(tree))) {
        add_for_end_tag(tree, element);
    } else if (element->traits & ELEMENT_IMPLIED && is_in_head(tree)) {
        tree->head_has_ended = true;
        if (!element_is(element, "head")) {
            begin_section(tree, tree->body);
        }
    } else if (!close_html(tree, name, element)) {
        tree->stack.document.nodes++;
    }
}

void tree_close_node(struct tree *tree, const xmlNode *node)
{
    for (size_t at = tree->stack.count - 1; at > 0; at--) {
        if (tree->stack.open[at].node == node) {
            stack_close_from(&tree->stack, at);
            return;
        }
    }
}

/* Whether text may go into the current element with no formatting reopened for it. */
static bool takes_as_it_is(const struct open_element *open, struct str text)
{
    if (stack_holds_only_parts(open) || element_is(open->element, "colgroup")) {
        return !str_trim(text).len;
    }
    return !text.len || open->inner_language != FOREIGN_HTML ||
           open->element->traits & (ELEMENT_RAW | ELEMENT_TEXT_ONLY);
}

void tree_add_text(struct tree *tree, struct str text)
{
    struct stack *stack = &tree->stack;
    if (is_in_head(tree)) {
        if (!str_trim(text).len) {
            return;
        }
        tree->has_begun = true;
        begin_section(tree, tree->body);
    }
    if (!takes_as_it_is(stack_current(stack), text)) {
        table_leave_columns(stack);
        formatting_reopen(stack);
    }
    buf_add(&stack->text, text);
}

void tree_add_comment(struct tree *tree, struct str text)
{
    stack_flush_text(&tree->stack);
    document_add_comment(&tree->stack.document, stack_current(&tree->stack)->node, text);
}

void tree_add_doctype(struct tree *tree, struct str text)
{
    if (!tree->has_begun) {
        tree->has_begun = true;
        tree->has_quirks = doctype_has_quirks(text);
    }
}
