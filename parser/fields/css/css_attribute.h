/* The simple selectors that test an attribute: .class, #id and [name op value]. */
#pragma once

#include "parser/fields/css/css_chain.h"
#include "parser/fields/cursor.h"

/* Reads the one that the cursor is at, and adds it to `compound`. */
bool css_attribute_read(struct cursor *cursor, struct css_compound *compound);
