#include "parser/content/reveal.h"

#include "common/core/base/mem.h"
#include "parser/content/label.h"

enum {
    LITTLE_LETTERS = 1000,
    MUCH_LETTERS = 100,
    MOST_WRAPPERS = 3
};

struct ids {
    struct str *items;
    size_t count, capacity;
};

static int by_text(const void *left, const void *right)
{
    const struct str *a = left;
    const struct str *b = right;
    return a->len == b->len ? memcmp(a->ptr, b->ptr, a->len) : a->len < b->len ? -1 : 1;
}

/* A button that says that it opens a menu or a dialog opens no section. */
static void find_controlled(const struct outline *outline, struct ids *ids)
{
    for (const struct part *part = outline->root; part < outline->root->end; part++) {
        struct str list = part->text.ptr ? STR_NONE : outline_attribute(part, "aria-controls");
        while (list.len && !outline_attribute(part, "aria-haspopup").ptr) {
            ids->items = mem_grow(ids->items, &ids->capacity, ids->count, sizeof *ids->items);
            ids->items[ids->count++] = attribute_cut_word(&list);
        }
    }
    if (ids->count) {
        qsort(ids->items, ids->count, sizeof *ids->items, by_text);
    }
}

static bool is_controlled(const struct part *part, const struct ids *ids)
{
    struct str id = outline_attribute(part, "id");
    return id.len && ids->count && bsearch(&id, ids->items, ids->count, sizeof id, by_text);
}

/* By its class, it is the part of an accordion or of a set of tabs that a click unfolds. */
static bool is_folded(const struct part *part)
{
    static const char *const WORDS[] = {"accordion", "answer", "collapse", "collapsible",
                                        "faq",       "tab",    "tabs"};
    for (struct str classes = part->classes; classes.len && element_is_block(part->element);) {
        struct str word = label_cut_word(&classes);
        for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
            if (str_is_nocase(word, WORDS[i])) {
                return true;
            }
        }
    }
    return false;
}

static void show_sections(struct outline *outline)
{
    struct ids ids = {0};
    find_controlled(outline, &ids);
    for (struct part *part = outline->root; part < outline->root->end; part++) {
        if (part->is_hidden && (is_controlled(part, &ids) || is_folded(part))) {
            part->dropped = part->is_hidden = false;
        }
    }
    free(ids.items);
    outline_measure(outline);
}

static int count_unlinked(const struct part *root)
{
    int letters = 0;
    for (const struct part *part = root; part < root->end; part++) {
        letters += part->in_link ? 0 : part->letters;
    }
    return letters;
}

/* Returns whether it has shown anything. */
static bool show_wrappers(struct outline *outline)
{
    struct part *root = outline->root;
    int shown = root->all.letters - root->all.linked;
    int hidden = count_unlinked(root) - shown;
    bool has_shown = false;
    if (shown > LITTLE_LETTERS || hidden < 3 * shown ||
        (root->all.letters && hidden < MUCH_LETTERS)) {
        return false;
    }
    for (struct part *part = root; part < root->end;) {
        struct part *next = outline_next(part);
        if (part->is_hidden && 10 * count_unlinked(part) > hidden) {
            part->dropped = part->is_hidden = false;
            has_shown = true;
        }
        part = next;
    }
    outline_measure(outline);
    return has_shown;
}

void reveal_content(struct outline *outline)
{
    if (!outline->has_hidden) {
        return;
    }
    show_sections(outline);
    for (int i = 0; i < MOST_WRAPPERS && show_wrappers(outline); i++) {
    }
}
