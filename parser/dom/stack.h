/* The HTML standard's stack of open elements, and the place that it gives to each new node.
 * A position in the stack counts from the outermost element, which is never closed, so 0 also
 * stands for "none". */
#pragma once

#include "parser/dom/document.h"
#include "parser/dom/dom_limits.h"
#include "parser/dom/element.h"
#include "parser/html/foreign.h"

struct open_element {
    xmlNode *node;
    const struct element *element; /* nameless in SVG and MathML */
    enum foreign_language language;
    enum foreign_language inner_language;
    int depth;          /* in the tree, at most; it also has ancestors closed out of turn */
    bool has_paragraph; /* false if it is neither a p nor within one */
    bool is_inert;      /* it is a template or a noscript, or within one */

    /* The nearest table, part of a table or template, itself included; or NULL. */
    const struct element *context;
    xmlNode *table;          /* the nearest, or NULL */
    size_t first_formatting; /* earlier entries of the list do not reach into this element */
};

struct stack {
    struct document document;
    struct open_element open[DOM_MAX_DEPTH]; /* the first is <head> or <body> */
    size_t count;

    /* The standard's list of active formatting elements, which formatting.h keeps. */
    struct formatting_entry {
        xmlNode *node;
        const struct element *element;
        bool is_open;
    } formatting[DOM_MAX_FORMATTING];
    size_t formatting_count;

    struct buf text; /* since the last node; it waits so that its pieces make one node */
};

static inline struct open_element *stack_current(struct stack *stack)
{
    return &stack->open[stack->count - 1];
}

/* Every tag searches the open elements, so their number would multiply the cost of a page. */
static inline bool stack_reaches(const struct stack *stack, size_t at)
{
    return at > 0 && stack->count - at <= DOM_MAX_REACH;
}

/* Whether it is a part of a table that may hold only other parts. */
static inline bool stack_holds_only_parts(const struct open_element *open)
{
    enum element_kind kind = open->element->kind;
    return open->table &&
           (kind == ELEMENT_TABLE || kind == ELEMENT_ROW_GROUP || kind == ELEMENT_ROW);
}

/* Where ordinary content of `parent` goes: what a table may not hold goes before that table. */
struct document_place stack_place(const struct open_element *parent);

/* Puts the waiting text in the tree. The functions below do so themselves. */
void stack_flush_text(struct stack *stack);

/* Puts a new HTML element in the tree and opens it. Unless it `fits_table`, it is ordinary content.
 * At DOM_MAX_DEPTH the current element is closed first. */
struct open_element *stack_push(struct stack *stack, xmlNode *node, const struct element *element,
                                bool fits_table);

/* Closes the element at `at` and all within it. */
void stack_close_from(struct stack *stack, size_t at);
void stack_pop(struct stack *stack);

/* Closes the element at `at` alone. */
void stack_remove(struct stack *stack, size_t at);

/* The position of the innermost `element`, unless one with ELEMENT_SCOPE lies within it. */
size_t stack_find(const struct stack *stack, const struct element *element);

/* The position of `node`, in any scope. */
size_t stack_find_node(const struct stack *stack, const xmlNode *node);

/* Whether no element with ELEMENT_SCOPE is open within the one at `at`. */
bool stack_is_in_scope(const struct stack *stack, size_t at);

/* The entry of the list of formatting elements for `node`, or NULL. */
struct formatting_entry *stack_entry_of(struct stack *stack, const xmlNode *node);
