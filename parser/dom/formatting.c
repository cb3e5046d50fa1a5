#include "parser/dom/formatting.h"

/* The standard sets these numbers. */
enum {
    MAX_ALIKE = 3,         /* entries with the same name and attributes */
    MAX_MOVED_BLOCKS = 8,  /* by one end tag */
    MAX_COPIED_AROUND = 3, /* formatting elements that follow a block when it moves */
};

static struct formatting_entry *end_of_list(struct stack *stack)
{
    return stack->formatting + stack->formatting_count;
}

static void forget(struct stack *stack, struct formatting_entry *entry)
{
    stack->formatting_count--;
    memmove(entry, entry + 1, (size_t)(end_of_list(stack) - entry) * sizeof *entry);
}

/* Attributes in another order count as different, which keeps the comparison linear. */
static bool have_same_attributes(const xmlNode *one, const xmlNode *other)
{
    const xmlAttr *a = one->properties;
    const xmlAttr *b = other->properties;
    while (a && b && xmlStrEqual(a->name, b->name) &&
           xmlStrEqual(a->children->content, b->children->content)) {
        a = a->next;
        b = b->next;
    }
    return !a && !b;
}

void formatting_add(struct stack *stack)
{
    const struct open_element *open = stack_current(stack);
    int alike = 0;
    for (size_t i = stack->formatting_count; i-- > open->first_formatting;) {
        struct formatting_entry *entry = &stack->formatting[i];
        if (entry->element == open->element && have_same_attributes(entry->node, open->node) &&
            ++alike == MAX_ALIKE) {
            forget(stack, entry);
            break;
        }
    }
    if (stack->formatting_count < DOM_MAX_FORMATTING) {
        stack->formatting[stack->formatting_count++] =
            (struct formatting_entry){open->node, open->element, true};
    }
}

void formatting_reopen(struct stack *stack)
{
    size_t next = stack->formatting_count;
    while (next > stack_current(stack)->first_formatting && !stack->formatting[next - 1].is_open) {
        next--;
    }
    for (; next < stack->formatting_count; next++) {
        /* The last level is left for the element that is to be formatted. */
        if (stack->document.copied_bytes >= DOM_MAX_COPIED_BYTES ||
            stack_current(stack)->depth >= DOM_MAX_DEPTH - 1) {
            stack->formatting_count = next;
            return;
        }
        struct formatting_entry *entry = &stack->formatting[next];
        entry->node = document_copy_element(&stack->document, entry->node);
        entry->is_open = true;
        stack_push(stack, entry->node, entry->element, false);
    }
}

static struct formatting_entry *find_entry(struct stack *stack, const struct element *element)
{
    for (size_t i = stack->formatting_count; i-- > stack_current(stack)->first_formatting;) {
        if (stack->formatting[i].element == element) {
            return &stack->formatting[i];
        }
    }
    return NULL;
}

static size_t find_block_within(const struct stack *stack, size_t at)
{
    while (++at < stack->count) {
        if (element_is_special(stack->open[at].element)) {
            return at;
        }
    }
    return 0;
}

/* Of the elements between `at` and `block`, replaces the nearest formatting elements with copies,
 * and closes the others. Returns the block's new position. */
static size_t copy_between(struct stack *stack, size_t at, size_t block)
{
    size_t kept = block;
    for (size_t i = block - 1; i > at; i--) {
        struct formatting_entry *entry = stack_entry_of(stack, stack->open[i].node);
        if (entry && block - i > MAX_COPIED_AROUND) {
            forget(stack, entry);
        } else if (entry) {
            entry->node = document_copy_element(&stack->document, entry->node);
            stack->open[--kept] = stack->open[i];
            stack->open[kept].node = entry->node;
        }
    }
    memmove(&stack->open[at + 1], &stack->open[kept], (stack->count - kept) * sizeof *stack->open);
    stack->count -= kept - (at + 1);
    return at + 1 + block - kept;
}

/* Keeps the list in the order of the stack, when `entry` has come to lie within `outer`. */
static void move_after(struct formatting_entry *entry, struct formatting_entry *outer)
{
    if (outer && outer > entry) {
        struct formatting_entry moved = *entry;
        memmove(entry, entry + 1, (size_t)(outer - entry) * sizeof *entry);
        *outer = moved;
    }
}

/* Turns <b>1<p>2 into <b>1</b><p><b>2, where b is at `at` and p at `block`. No node gets deeper,
 * and none is moved into a copy twice, since a copy is never a block. */
static void move_block_out(struct stack *stack, size_t at, size_t block)
{
    block = copy_between(stack, at, block);
    struct open_element *open = stack->open;
    struct open_element inner = open[at];
    struct formatting_entry *entry = stack_entry_of(stack, inner.node);
    for (size_t i = at; i < block; i++) {
        open[i] = open[i + 1];
        open[i].depth = open[i - 1].depth + 1;
        document_put(stack_place(&open[i - 1]), open[i].node);
    }
    const struct open_element *parent = &open[block - 1];
    inner.node = entry->node = document_copy_element(&stack->document, inner.node);
    inner.depth = parent->depth + 1;
    inner.has_paragraph = parent->has_paragraph;
    while (parent->node->children) {
        document_put((struct document_place){inner.node, NULL}, parent->node->children);
    }
    document_put((struct document_place){parent->node, NULL}, inner.node);
    open[block] = inner;
    move_after(entry, block - 1 > at ? stack_entry_of(stack, open[block - 2].node) : NULL);
}

bool formatting_close(struct stack *stack, const struct element *element)
{
    const struct open_element *current = stack_current(stack);
    if (current->element == element && !stack_entry_of(stack, current->node)) {
        stack_pop(stack);
        return true;
    }
    for (int moved = 0; moved < MAX_MOVED_BLOCKS; moved++) {
        struct formatting_entry *entry = find_entry(stack, element);
        if (!entry) {
            return false;
        }
        size_t at = entry->is_open ? stack_find_node(stack, entry->node) : 0;
        if (at && !stack_is_in_scope(stack, at)) {
            stack->document.nodes++;
            break;
        }
        size_t block = at ? find_block_within(stack, at) : 0;
        if (!block) {
            forget(stack, entry);
            if (at) {
                stack_close_from(stack, at);
            }
            break;
        }
        stack_flush_text(stack);
        move_block_out(stack, at, block);
    }
    return true;
}

void formatting_close_earlier(struct stack *stack, const struct element *element)
{
    struct formatting_entry *entry = find_entry(stack, element);
    if (!entry) {
        return;
    }
    const xmlNode *earlier = entry->node;
    formatting_close(stack, element);
    entry = stack_entry_of(stack, earlier);
    if (entry) {
        size_t at = stack_find_node(stack, earlier);
        forget(stack, entry);
        if (at) {
            stack_remove(stack, at);
        }
    }
}
