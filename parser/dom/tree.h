/* Nests tags and text into a libxml2 tree, by the HTML standard's tree construction. The open
 * elements imply what the standard calls the insertion mode. */
#pragma once

#include "parser/dom/stack.h"

struct tree {
    struct stack stack;

    /* Private. */
    xmlNode *head;
    xmlNode *body;
    xmlNode *form;   /* the last to begin, until its end tag */
    bool has_begun;  /* a tag, text or doctype has come */
    bool has_quirks; /* by the doctype */
    bool head_has_ended;
    struct foreign foreign;
    const struct element *recent[64]; /* by their first letters, which spares most searches */
};

/* `tree` must be zeroed. It is too large to be so twice for each page. */
void tree_init(struct tree *tree, struct str html);

/* Releases all but the document, which it returns. */
xmlDocPtr tree_finish(struct tree *tree);

/* Whether the current element is one of SVG or MathML. */
bool tree_is_in_foreign(struct tree *tree);

/* `name` is the tag's, in lower case. All strings are UTF-8 without NULs. Returns the element if
 * one of HTML is now open, and otherwise NULL. */
const struct element *tree_open(struct tree *tree, const char *name, const struct html_tag *tag);
void tree_close(struct tree *tree, const char *name);

/* Closes `node` and all within it, whatever they are. */
void tree_close_node(struct tree *tree, const xmlNode *node);

void tree_add_text(struct tree *tree, struct str text);
void tree_add_comment(struct tree *tree, struct str text);

/* `text` lies between "<!DOCTYPE" and ">". */
void tree_add_doctype(struct tree *tree, struct str text);
