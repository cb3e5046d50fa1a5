/* The places where a page may show who wrote it and when: not its menus, its comments or its
 * teasers for other pages. */
#pragma once

#include "parser/dom/node.h"

enum byline_reach {
    BYLINE_NEAR_TITLE, /* the text just before the main heading, and a little after it */
    BYLINE_ANYWHERE,
};

/* The elements and texts, in the order of the page. Set `doc` and zero the rest: the first search
 * finds them. */
struct byline_places {
    xmlDocPtr doc;
    bool are_found;
    const xmlNode **nodes;
    size_t count, capacity;
    size_t title, near_start, near_end; /* indices */
};

/* Returns whether it takes what it finds there. That ends the search. */
typedef bool byline_take_fn(void *ctx, const xmlNode *node);

void byline_clear(struct byline_places *places);

/* Offers the places, and first those after the main heading. Returns whether one was taken. */
bool byline_search(struct byline_places *places, enum byline_reach reach, byline_take_fn *take,
                   void *ctx);

/* Whether the class or the id contains one of `parts`, which have blanks between them. */
bool byline_is_marked(const xmlNode *node, const char *parts);

/* Whether `inner` is `outer` or lies within it. */
bool byline_holds(const xmlNode *outer, const xmlNode *inner);

/* The trimmed text of a text node; absent for any other node. */
struct str byline_text(const xmlNode *node);
