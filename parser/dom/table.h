/* Nests the parts of tables, supplying those whose tags HTML lets a page omit. */
#pragma once

#include "parser/dom/stack.h"

/* Whether a table is open, but none of its cells and no caption. */
bool table_is_between_cells(struct stack *stack);

/* Closes and opens what it takes for the current element to be a parent for `part`. False outside
 * any table or template, where the tag counts for nothing. */
bool table_prepare(struct stack *stack, const struct element *part);

/* Closes the current table, or a part of it. False if that is not open. */
bool table_close(struct stack *stack, const struct element *element);

/* Closes the current element if it is a colgroup, which any ordinary content ends. */
void table_leave_columns(struct stack *stack);
