/* What a page's own markup says that an element is for: its name, role, class and id. */
#pragma once

#include "parser/content/outline.h"

/* In rising order of how surely it is not content. */
enum label {
    LABEL_NONE,
    LABEL_ACCESSORY,   /* goes with an article: bylines, captions, teasers. Elsewhere, content. */
    LABEL_DISCUSSION,  /* comments: beside an article, and the whole of a thread */
    LABEL_BOILERPLATE, /* the same on every page: menus, footers, advertising */
};

/* Gives each part its label, and drops the marks beside headings. */
void label_all(struct outline *outline);

/* Whether the part has its label only from a class or an id. */
bool label_is_by_name(const struct part *part);

/* Takes the next word off a class name or an id: "mainNav_2" has "main" and "Nav". */
struct str label_cut_word(struct str *name);

/* Whether the page claims to be one article. */
bool label_page_is_article(xmlDocPtr doc);
