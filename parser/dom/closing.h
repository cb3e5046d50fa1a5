/* Which open elements a tag closes, by the HTML standard's rules for the body. Tables and
 * formatting elements have rules of their own, in table.h and formatting.h. */
#pragma once

#include "parser/dom/stack.h"

/* Closes what the start tag of `element` implies. False if the tag then opens nothing. */
bool closing_before(struct stack *stack, const struct element *element);

/* Handles the end tag `name`. False if it finds nothing to close. */
bool closing_by_tag(struct stack *stack, const char *name, const struct element *element);

/* Closes the current element for as long as it is one whose end tag may be implied, and is not
 * called `except`. */
void closing_implied(struct stack *stack, const char *except);
