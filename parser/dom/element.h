/* What HTML's elements mean, and how they nest. */
#pragma once

#include "common/core/base/str.h"

/* The kinds from ELEMENT_BLOCK on begin a new line, and those from ELEMENT_TABLE on make up a
 * table, outermost first. */
enum element_kind {
    ELEMENT_INLINE,
    ELEMENT_UNSEEN, /* not part of what a reader reads: scripts, media, form controls */
    ELEMENT_LINK,
    ELEMENT_IMAGE,
    ELEMENT_BREAK,
    ELEMENT_EMPHASIS,
    ELEMENT_STRONG,
    ELEMENT_CODE,
    ELEMENT_BLOCK,
    ELEMENT_PARAGRAPH,
    ELEMENT_HEADING,
    ELEMENT_PREFORMATTED,
    ELEMENT_QUOTE,
    ELEMENT_RULE,
    ELEMENT_LIST,
    ELEMENT_ITEM,
    ELEMENT_TERM,
    ELEMENT_DEFINITION,
    ELEMENT_TABLE,
    ELEMENT_CAPTION,
    ELEMENT_ROW_GROUP,
    ELEMENT_ROW,
    ELEMENT_CELL,
};

enum element_trait {
    ELEMENT_VOID = 1 << 0,          /* has no content and no end tag */
    ELEMENT_IN_HEAD = 1 << 1,       /* does not begin the body */
    ELEMENT_SCOPE = 1 << 2,         /* tags inside it close nothing outside it, table parts aside */
    ELEMENT_FOREIGN = 1 << 3,       /* begins content that is not HTML */
    ELEMENT_FORMATTING = 1 << 4,    /* is reopened if another element's end closes it */
    ELEMENT_ENDS_ITSELF = 1 << 5,   /* its end tag may be implied */
    ELEMENT_IMPLIED = 1 << 6,       /* in every tree, once */
    ELEMENT_RAW = 1 << 7,           /* holds neither markup nor character references */
    ELEMENT_TEXT_ONLY = 1 << 8,     /* holds character references but no markup */
    ELEMENT_SKIPS_NEWLINE = 1 << 9, /* one right after its start tag */
    ELEMENT_CONTROL = 1 << 10,      /* of a form; its start tag may close another */
    ELEMENT_RUBY = 1 << 11,         /* a part of a ruby annotation */
};

struct element {
    const char *name;
    enum element_kind kind;
    unsigned traits;
};

/* `name` is in lower case. An unknown element is inline, and its name is empty. */
const struct element *element_find(const char *name) __attribute__((returns_nonnull));

static inline bool element_is(const struct element *element, const char *name)
{
    return element->name[0] == name[0] &&
           (!name[0] || (element->name[1] == name[1] && strcmp(element->name, name) == 0));
}

static inline bool element_is_block(const struct element *element)
{
    return element->kind >= ELEMENT_BLOCK;
}

static inline bool element_is_table_part(const struct element *element)
{
    return element->kind > ELEMENT_TABLE || element_is(element, "col") ||
           element_is(element, "colgroup");
}

/* What the standard calls special, of the elements that can be open: the end tag of an inline
 * element does not close it. */
static inline bool element_is_special(const struct element *element)
{
    if (element_is_block(element)) {
        return !element_is(element, "dialog") && !element_is(element, "legend");
    }
    return element->traits & ELEMENT_SCOPE || element_is(element, "button");
}
