#include "parser/content/furniture.h"

#include "common/core/base/mem.h"

enum {
    MOST_LABEL_LETTERS = 30, /* outside the links of a line that is there for them */
    MOST_BAR_LETTERS = 300,
    MOST_CREDIT_LETTERS = 150,
    LEAST_BUTTONS = 3,
    POST_DEPTH = 3
};

/* Whole class names. */
static const char *const FORUM_NAMES[] = {"jumpbox",       "jumpbox-return",   "action-bar",
                                          "topic-actions", "post-buttons",     "back2top",
                                          "online-list",   "message-signature"};

static bool has_class(const struct part *part, const char *name)
{
    return part && part->classes.len >= strlen(name) && directive_has_word(part->classes, name);
}

static struct str first_text(const struct part *within)
{
    for (const struct part *part = within; part < within->end; part = outline_next(part)) {
        if (part->letters) {
            return str_trim(part->text);
        }
    }
    return STR("");
}

/* The next sibling that has text; or NULL. */
static struct part *next_with_text(const struct part *part)
{
    struct part *next = part->end;
    while (next < part->parent->end && !next->all.letters) {
        next = next->end;
    }
    return next < part->parent->end ? next : NULL;
}

static bool leads_along(const struct part *link)
{
    static const char *const RELATIONS[] = {"next", "prev", "previous", "up", "contents", "index"};
    struct str relations = outline_attribute(link, "rel");
    for (size_t i = 0; relations.len && i < COUNT_OF(RELATIONS); i++) {
        if (directive_has_word(relations, RELATIONS[i])) {
            return true;
        }
    }
    return false;
}

/* "Next: Types, Up: Usage [Index]", where each link's `rel` says so too. It is no sentence. */
static bool is_line_of_neighbours(const struct part *block)
{
    if (!block->own.linked || block->in_link || block->own.letters != block->all.letters ||
        block->own.letters - block->own.linked > MOST_LABEL_LETTERS) {
        return false;
    }
    for (const struct part *part = block; part < block->end; part++) {
        if (part->element->kind == ELEMENT_LINK
                ? part->all.letters && !leads_along(part)
                : !part->in_link && str_find(part->text, '.') < part->text.len) {
            return false;
        }
    }
    return true;
}

/* A table of one row, such as "[<<] [Top] [Index]". */
static bool is_bar_of_buttons(const struct part *table)
{
    int rows = 0;
    int buttons = 0;
    if (!table->all.linked || table->all.letters > MOST_BAR_LETTERS) {
        return false;
    }
    for (const struct part *part = table; part < table->end && rows <= 1; part++) {
        rows += part->element->kind == ELEMENT_ROW;
        if (part->element->kind == ELEMENT_CELL && part->all.letters) {
            if (!str_starts(first_text(part), "[")) {
                return false;
            }
            buttons++;
        }
    }
    return rows == 1 && buttons >= LEAST_BUTTONS;
}

/* "Code: Select all", whose link only runs a script, before a block of code. */
static bool is_head_of_code(const struct part *block)
{
    if (!block->all.linked || block->all.letters > MOST_LABEL_LETTERS) {
        return false;
    }
    const struct part *next = next_with_text(block);
    if (!next || !next->in_code) {
        return false;
    }
    for (const struct part *part = block; part < block->end; part++) {
        if (str_is(outline_attribute(part, "href"), "#")) {
            return true;
        }
    }
    return false;
}

static bool is_in_post(const struct part *part)
{
    for (int depth = 0; part && depth < POST_DEPTH; depth++) {
        part = part->parent;
        if (has_class(part, "postbody")) {
            return true;
        }
    }
    return false;
}

/* Elsewhere than in a post, a signature is that of a function. */
static bool is_named_as_furniture(const struct part *part)
{
    for (struct str classes = part->classes, name; (name = attribute_cut_word(&classes)).len;) {
        for (size_t i = 0; i < COUNT_OF(FORUM_NAMES); i++) {
            if (name.ptr[0] == FORUM_NAMES[i][0] && str_is(name, FORUM_NAMES[i])) {
                return true;
            }
        }
        if ((str_is(name, "signature") || str_is(name, "notice")) && is_in_post(part)) {
            return true;
        }
    }
    return false;
}

static bool is_furniture(const struct part *part)
{
    switch (part->element->kind) {
    case ELEMENT_TABLE:
        return is_bar_of_buttons(part);
    case ELEMENT_HEADING: /* a reply's subject, which repeats the thread's */
        return is_in_post(part) && str_starts(first_text(part), "Re: ");
    case ELEMENT_DEFINITION: /* a member's rank and counts, beneath the name */
        return has_class(part->parent, "postprofile");
    case ELEMENT_BLOCK:
    case ELEMENT_PARAGRAPH:
    case ELEMENT_LIST:
        return is_line_of_neighbours(part) || is_head_of_code(part) || is_named_as_furniture(part);
    default:
        return false;
    }
}

static void drop(struct part *part)
{
    part->dropped = part->is_hidden = true;
}

/* Older forums put no element around this heading and the list of names after it. */
static bool drop_who_is_online(struct part *heading)
{
    if (heading->element->kind != ELEMENT_HEADING ||
        !str_is(first_text(heading), "Who is online")) {
        return false;
    }
    struct part *next = next_with_text(heading);
    if (!next || !str_starts(first_text(next), "Users browsing")) {
        return false;
    }
    drop(heading);
    drop(next);
    return true;
}

/* The generator's line, if it ends the page. */
static bool drop_credit(struct part *root)
{
    struct part *last = root->end - 1;
    while (last > root && !last->all.letters) {
        last--;
    }
    struct part *block = last->block;
    bool is_credit = block->all.letters <= MOST_CREDIT_LETTERS &&
                     block->all.letters < root->all.letters &&
                     str_starts(first_text(block), "This document was generated");
    if (is_credit) {
        drop(block);
    }
    return is_credit;
}

void furniture_drop(struct outline *outline)
{
    struct part *root = outline->root;
    bool has_any = drop_credit(root);
    for (struct part *part = root + 1; part < root->end; part = outline_next(part)) {
        if (part->dropped || part->in_code || !element_is_block(part->element) ||
            part->all.letters == root->all.letters) {
            continue;
        }
        if (is_furniture(part)) {
            drop(part);
        }
        has_any |= part->dropped || drop_who_is_online(part);
    }
    if (has_any) {
        outline_measure(outline);
    }
}
