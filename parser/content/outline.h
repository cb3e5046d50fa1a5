/* The visible nodes of a page as an array in document order, with the measures that tell content
 * from boilerplate. A subtree is a run of the array, and the tree itself is never changed. */
#pragma once

#include "parser/dom/attribute.h"
#include "parser/dom/element.h"

/* Amounts of text, in letters: white space counts for nothing, and an ideograph for two. */
struct amount {
    int letters;
    int linked; /* of those, inside links */
    int prose;  /* of those, outside links and in blocks long enough to be sentences */
};

struct part {
    const xmlNode *node;
    const struct element *element; /* inline for text */
    struct str text;               /* absent for an element */
    struct str classes;            /* the attribute */
    struct part *parent;           /* NULL for the first part */
    struct part *end;              /* just past the subtree: the next sibling, if there is one */
    struct part *block;            /* the nearest block, this one included */
    int letters;                   /* of `text` */
    struct amount own;             /* in a block, outside the blocks within it */
    struct amount all;             /* in the subtree */
    int score;                     /* for the selection: each step scores in its own way */
    unsigned char label;           /* for the selection: an enum label */
    bool in_link;
    bool in_code;
    bool in_section; /* or in an article, or in the main content */
    bool is_main;    /* it claims to hold the page's main content */
    bool is_tex;     /* a formula, whose `text` this is */
    bool is_hidden;  /* by its markup, or as a noscript; or the user has ruled it out */
    bool was_kept;   /* of text, by the rules; for the model */
    bool dropped;    /* with its subtree; at first the same as `is_hidden` */
};

struct outline {
    xmlDocPtr doc;
    struct part *root; /* the first part, <html> */
    bool has_hidden;

    /* Private. */
    char **formulas;
    size_t formula_count, formula_capacity;
};

/* `doc` comes from dom_parse(), and must outlive the outline. */
void outline_init(struct outline *outline, xmlDocPtr doc);
void outline_clear(struct outline *outline);

/* Brings the amounts up to date after parts were dropped. */
void outline_measure(struct outline *outline);

/* The part after `part` in document order, passing over the inside of a dropped one. */
static inline struct part *outline_next(const struct part *part)
{
    return part->dropped ? part->end : (struct part *)part + 1;
}

/* Whether `inner` is `outer` or lies within it. */
static inline bool outline_contains(const struct part *outer, const struct part *inner)
{
    return outer <= inner && inner < outer->end;
}

/* Absent for a missing attribute, and for text. */
static inline struct str outline_attribute(const struct part *part, const char *name)
{
    return attribute_get(part->node, name);
}
