#include "parser/dom/table.h"

bool table_is_between_cells(struct stack *stack)
{
    const struct open_element *open = stack_current(stack);
    return open->table && open->context->kind != ELEMENT_CELL &&
           open->context->kind != ELEMENT_CAPTION;
}

static bool can_hold(const struct element *open, const struct element *part)
{
    if (open->kind == ELEMENT_ROW_GROUP || open->kind == ELEMENT_ROW) {
        return open->kind < part->kind;
    }
    return open->kind == ELEMENT_TABLE || element_is(open, "template") ||
           (element_is(open, "colgroup") && element_is(part, "col"));
}

static void supply(struct stack *stack, enum element_kind parent, const char *name)
{
    if (stack_current(stack)->element->kind == parent) {
        const struct element *element = element_find(name);
        stack_push(stack, document_new_element(&stack->document, name, element), element, true);
    }
}

bool table_prepare(struct stack *stack, const struct element *part)
{
    if (!stack_current(stack)->context) {
        return false;
    }
    size_t at = stack->count - 1;
    while (stack_reaches(stack, at) && !can_hold(stack->open[at].element, part)) {
        at--;
    }
    if (at && !stack_reaches(stack, at)) {
        return true;
    }
    stack_close_from(stack, at + 1);
    if (element_is(part, "col")) {
        supply(stack, ELEMENT_TABLE, "colgroup");
    }
    if (part->kind >= ELEMENT_ROW) {
        supply(stack, ELEMENT_TABLE, "tbody");
    }
    if (part->kind == ELEMENT_CELL) {
        supply(stack, ELEMENT_ROW_GROUP, "tr");
    }
    return true;
}

bool table_close(struct stack *stack, const struct element *element)
{
    for (size_t at = stack->count - 1; stack_reaches(stack, at) && stack->open[at].context; at--) {
        const struct element *open = stack->open[at].element;
        if (open == element) {
            stack_close_from(stack, at);
            return true;
        }
        if (open->kind == ELEMENT_TABLE || element_is(open, "template")) {
            break;
        }
    }
    return false;
}

void table_leave_columns(struct stack *stack)
{
    if (element_is(stack_current(stack)->element, "colgroup")) {
        stack_pop(stack);
    }
}
