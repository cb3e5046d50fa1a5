/* React streams a page as a shell with placeholders, and then the parts that belong in their place,
 * each in a hidden element. A script would move them. */
#pragma once

#include <libxml/tree.h>

#include "common/core/base/str.h"

/* Zeroed is empty. */
struct streamed {
    struct streamed_part {
        struct str number;
        const xmlNode *node;
        bool is_taken;
    } * parts;
    size_t count, capacity;
};

void streamed_clear(struct streamed *streamed);

/* Notes a hidden element with this `id`, if it is such a part. */
void streamed_note(struct streamed *streamed, const xmlNode *node, struct str id);

/* For after the last streamed_note(). */
void streamed_sort(struct streamed *streamed);

/* Returns the part for the template `placeholder`, once; else NULL. `last` is then the last sibling
 * that the part replaces. */
const xmlNode *streamed_take(struct streamed *streamed, const xmlNode *placeholder,
                             const xmlNode **last);

/* Whether the element with this `id` has been taken. It cannot be taken afterwards. */
bool streamed_pass(struct streamed *streamed, struct str id);
