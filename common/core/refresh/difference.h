/* How two sets of values differ, as the history shows it. Values are JSON, and absent is null. */
#pragma once

#include "common/core/base/buf.h"

/* The member `name` of an object, where `name` is as json_text_member() gives it; or absent. */
struct str difference_member(struct str object, struct str name);

/* 10.5 and 10.50 are the same value. */
bool difference_is_none(struct str was, struct str is);

/* Appends an element for a value: a string without its quotes, and any other value, or a string
 * with a NUL, as its JSON. */
void difference_add_cell(struct buf *out, struct str json);

enum difference_reach {
    DIFFERENCE_OF_ALL,
    DIFFERENCE_OF_COMMON, /* only of the members that both objects have */
};

/* Appends an element [name, old, new] for each member in which two objects differ. */
void difference_add_all(struct buf *out, struct str before, struct str now,
                        enum difference_reach reach);
