#include "parser/dom/stack.h"

struct document_place stack_place(const struct open_element *parent)
{
    return stack_holds_only_parts(parent)
               ? (struct document_place){parent->table->parent, parent->table}
               : (struct document_place){parent->node, NULL};
}

void stack_flush_text(struct stack *stack)
{
    if (!stack->text.len) {
        return;
    }
    const struct open_element *parent = stack_current(stack);
    struct str text = buf_str(&stack->text);
    bool is_stray = stack_holds_only_parts(parent) && str_trim(text).len;
    document_add_text(&stack->document,
                      is_stray ? stack_place(parent) : (struct document_place){parent->node, NULL},
                      text);
    buf_truncate(&stack->text, 0);
}

/* Whether formatting neither enters nor leaves it: the standard's marker. */
static bool confines_formatting(const struct element *element)
{
    return element->traits & ELEMENT_SCOPE && *element->name && element->kind != ELEMENT_TABLE &&
           !element_is(element, "select");
}

static void begin_context(struct stack *stack, struct open_element *open)
{
    const struct element *element = open->element;
    if (element->kind >= ELEMENT_TABLE) {
        open->context = element;
        open->table = element->kind == ELEMENT_TABLE ? open->node : open->table;
    } else if (element->traits & ELEMENT_SCOPE && element->traits & ELEMENT_IN_HEAD) {
        open->context = element_is(element, "template") ? element : NULL;
        open->table = NULL;
        open->is_inert = true;
    }
    if (confines_formatting(element)) {
        open->first_formatting = stack->formatting_count;
    }
}

struct open_element *stack_push(struct stack *stack, xmlNode *node, const struct element *element,
                                bool fits_table)
{
    stack_close_from(stack, stack->count - (stack_current(stack)->depth >= DOM_MAX_DEPTH));
    const struct open_element *parent = stack_current(stack);
    document_put(fits_table ? (struct document_place){parent->node, NULL} : stack_place(parent),
                 node);
    struct open_element *open = &stack->open[stack->count++];
    *open = *parent;
    open->node = node;
    open->element = element;
    open->language = open->inner_language = FOREIGN_HTML;
    open->depth++;
    open->has_paragraph |= element->kind == ELEMENT_PARAGRAPH;
    begin_context(stack, open);
    return open;
}

struct formatting_entry *stack_entry_of(struct stack *stack, const xmlNode *node)
{
    for (size_t i = stack->formatting_count; i-- > 0;) {
        if (stack->formatting[i].node == node) {
            return &stack->formatting[i];
        }
    }
    return NULL;
}

void stack_close_from(struct stack *stack, size_t at)
{
    stack_flush_text(stack);
    while (stack->count > at) {
        const struct open_element *open = &stack->open[--stack->count];
        struct formatting_entry *entry =
            open->element->traits & ELEMENT_FORMATTING ? stack_entry_of(stack, open->node) : NULL;
        if (entry) {
            entry->is_open = false;
        } else if (confines_formatting(open->element)) {
            stack->formatting_count = open->first_formatting;
        }
    }
}

void stack_pop(struct stack *stack)
{
    stack_close_from(stack, stack->count - 1);
}

void stack_remove(struct stack *stack, size_t at)
{
    stack_flush_text(stack);
    memmove(&stack->open[at], &stack->open[at + 1], (--stack->count - at) * sizeof *stack->open);
}

size_t stack_find(const struct stack *stack, const struct element *element)
{
    for (size_t at = stack->count - 1; stack_reaches(stack, at); at--) {
        if (stack->open[at].element == element) {
            return at;
        }
        if (stack->open[at].element->traits & ELEMENT_SCOPE) {
            break;
        }
    }
    return 0;
}

size_t stack_find_node(const struct stack *stack, const xmlNode *node)
{
    for (size_t at = stack->count - 1; stack_reaches(stack, at); at--) {
        if (stack->open[at].node == node) {
            return at;
        }
    }
    return 0;
}

bool stack_is_in_scope(const struct stack *stack, size_t at)
{
    while (++at < stack->count) {
        if (stack->open[at].element->traits & ELEMENT_SCOPE) {
            return false;
        }
    }
    return true;
}
