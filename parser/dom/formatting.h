/* Formatting elements, such as a and b, whose tags do not nest with those of other elements. */
#pragma once

#include "parser/dom/stack.h"

/* Notes the current element, which has its attributes, as one to reopen. */
void formatting_add(struct stack *stack);

/* Opens a copy of each formatting element that was closed without its end tag. */
void formatting_reopen(struct stack *stack);

/* Handles an end tag by the standard's adoption agency algorithm: blocks that are open within the
 * element move out of it, and stay open. False if no such element is noted. */
bool formatting_close(struct stack *stack, const struct element *element);

/* The same before the start tag of an element that does not nest. The earlier one ends even if it
 * lies outside the current table. */
void formatting_close_earlier(struct stack *stack, const struct element *element);
