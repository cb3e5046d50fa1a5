/* Attributes as slices, which live as long as the tree. */
#pragma once

#include "parser/dom/node.h"
#include "parser/html/directive.h"

/* Absent if `node` lacks the attribute, or is no element. */
static inline struct str attribute_get(const xmlNode *node, const char *name)
{
    return str_of(node_attribute(node, name));
}

/* Whether a list such as rel's has `word`, in any letter case. */
static inline bool attribute_has_word(const xmlNode *node, const char *name, const char *word)
{
    return directive_has_word(attribute_get(node, name), word);
}

/* Takes the next word off a list such as class's. Empty at the end. */
static inline struct str attribute_cut_word(struct str *list)
{
    while (list->len && ascii_is_space(list->ptr[0])) {
        *list = str_skip(*list, 1);
    }
    struct str word = {list->ptr, 0};
    while (word.len < list->len && !ascii_is_space(word.ptr[word.len])) {
        word.len++;
    }
    *list = str_skip(*list, word.len);
    return word;
}
