#include "parser/dom/closing.h"

#include "parser/dom/node.h"

static bool close_found(struct stack *stack, size_t at)
{
    if (at) {
        stack_close_from(stack, at);
    }
    return at > 0;
}

static size_t find_named(const struct stack *stack, const char *name)
{
    return stack_find(stack, element_find(name));
}

void closing_implied(struct stack *stack, const char *except)
{
    while (stack_current(stack)->element->traits & ELEMENT_ENDS_ITSELF &&
           !element_is(stack_current(stack)->element, except)) {
        stack_pop(stack);
    }
}

static bool close_paragraph(struct stack *stack)
{
    for (size_t at = stack->count - 1; stack_reaches(stack, at) && stack->open[at].has_paragraph;
         at--) {
        const struct element *open = stack->open[at].element;
        if (open->kind == ELEMENT_PARAGRAPH) {
            return close_found(stack, at);
        }
        if (open->traits & ELEMENT_SCOPE || element_is(open, "button")) {
            break;
        }
    }
    return false;
}

static bool is_in_definition_list(const struct element *element)
{
    return element->kind == ELEMENT_TERM || element->kind == ELEMENT_DEFINITION;
}

static void close_earlier_item(struct stack *stack, const struct element *item)
{
    for (size_t at = stack->count - 1; stack_reaches(stack, at); at--) {
        const struct element *open = stack->open[at].element;
        if (open == item || (is_in_definition_list(open) && is_in_definition_list(item))) {
            stack_close_from(stack, at);
            return;
        }
        if (element_is_special(open) && open->kind != ELEMENT_PARAGRAPH &&
            !element_is(open, "div") && !element_is(open, "address")) {
            return;
        }
    }
}

static void close_before_block(struct stack *stack, const struct element *block)
{
    if (block->kind == ELEMENT_ITEM || is_in_definition_list(block)) {
        close_earlier_item(stack, block);
    }
    close_paragraph(stack);
    if (block->kind == ELEMENT_HEADING && stack_current(stack)->element->kind == ELEMENT_HEADING) {
        stack_pop(stack);
    } else if (block->kind == ELEMENT_RULE && find_named(stack, "select")) {
        closing_implied(stack, "");
    }
}

static bool close_before_control(struct stack *stack, const struct element *control)
{
    if (element_is(control, "button")) {
        close_found(stack, stack_find(stack, control));
        return true;
    }
    size_t select = find_named(stack, "select");
    if (!(control->traits & ELEMENT_ENDS_ITSELF)) {
        return !close_found(stack, select) || !element_is(control, "select");
    }
    if (select) {
        closing_implied(stack, element_is(control, "option") ? "optgroup" : "");
    } else if (element_is(stack_current(stack)->element, "option")) {
        stack_pop(stack);
    }
    return true;
}

static bool is_in_ruby(const struct stack *stack)
{
    for (size_t at = stack->count - 1; stack_reaches(stack, at); at--) {
        if (node_is(stack->open[at].node, "ruby")) {
            return stack_is_in_scope(stack, at);
        }
    }
    return false;
}

bool closing_before(struct stack *stack, const struct element *element)
{
    if (element->traits & ELEMENT_CONTROL) {
        return close_before_control(stack, element);
    }
    if (element_is_block(element) && !element_is(element, "legend")) {
        close_before_block(stack, element);
    } else if (element->traits & ELEMENT_RUBY && is_in_ruby(stack)) {
        closing_implied(stack, element_is(element, "rt") || element_is(element, "rp") ? "rtc" : "");
    }
    return true;
}

/* Whether the end tag of `sought` closes nothing outside `open`. */
static bool ends_search(const struct element *open, const struct element *sought)
{
    if (!*open->name) {
        return open->traits & ELEMENT_SCOPE && !element_is(sought, "template");
    }
    if (element_is(sought, "template")) {
        return element_is(open, "noscript");
    }
    if (!element_is_special(sought) && !element_is(sought, "dialog")) {
        return element_is_special(open);
    }
    return open->traits & ELEMENT_SCOPE ||
           (sought->kind == ELEMENT_ITEM && (element_is(open, "ul") || element_is(open, "ol")));
}

bool closing_by_tag(struct stack *stack, const char *name, const struct element *element)
{
    if (element->kind == ELEMENT_PARAGRAPH) {
        return close_paragraph(stack);
    }
    for (size_t at = stack->count - 1; stack_reaches(stack, at); at--) {
        const struct open_element *open = &stack->open[at];
        bool same = open->element == element && open->language == FOREIGN_HTML &&
                    (*element->name || node_is(open->node, name));
        if (same || (element->kind == ELEMENT_HEADING && open->element->kind == ELEMENT_HEADING)) {
            return close_found(stack, at);
        }
        if (ends_search(open->element, element)) {
            break;
        }
    }
    return false;
}
