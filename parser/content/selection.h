/* Choosing a page's main content by rules that name no site. They decide on a small page, and on a
 * larger one they advise the model. */
#pragma once

#include "parser/content/outline.h"

struct selection {
    const struct part *content;    /* holds what is left of the content */
    const struct part *main_block; /* has the most prose right beneath it; or NULL */
    bool is_article;
    int letters, code; /* that are kept, and of those the letters of code */
};

/* Drops the boilerplate of an outline whose parts have their labels, and sets `was_kept`. */
struct selection selection_make(struct outline *outline);

/* Brings back what was dropped. */
void selection_undo(struct outline *outline);
