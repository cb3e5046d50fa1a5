#include "parser/content/content.h"

#include "common/core/base/mem.h"
#include "parser/content/furniture.h"
#include "parser/content/label.h"
#include "parser/content/model/model.h"
#include "parser/content/reveal.h"
#include "parser/content/write/markdown.h"
#include "parser/content/write/plain.h"

static int by_address(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)(*(const xmlNode *const *)left);
    uintptr_t b = (uintptr_t)(*(const xmlNode *const *)right);
    return (a > b) - (a < b);
}

static void sort_nodes(const struct content_nodes *nodes)
{
    if (nodes->count) {
        qsort(nodes->items, nodes->count, sizeof(const xmlNode *), by_address);
    }
}

static bool has_node(const struct content_nodes *nodes, const xmlNode *node)
{
    return nodes->count &&
           bsearch(&node, nodes->items, nodes->count, sizeof(const xmlNode *), by_address);
}

/* Keeps the chosen parts, hidden or not, and what leads to them. `score` marks those. */
static void keep_chosen(struct outline *outline, const struct content_nodes *chosen)
{
    static const struct element WRAPPER = {"div", ELEMENT_BLOCK, 0};
    struct part *root = outline->root;
    for (struct part *part = root->end - 1; part > root; part--) {
        part->parent->score |= part->score || has_node(chosen, part->node);
    }
    for (struct part *part = root; part < root->end;) {
        bool is_chosen = has_node(chosen, part->node);
        part->dropped = !is_chosen && !part->score;
        /* Two chosen spans must not run together, and a chosen cell is no table. */
        enum element_kind kind = part->element->kind;
        if (is_chosen ? kind == ELEMENT_INLINE : kind >= ELEMENT_TABLE) {
            part->element = &WRAPPER;
        }
        part = is_chosen ? part->end : outline_next(part);
    }
}

static void drop_excluded(struct outline *outline, const struct content_nodes *excluded)
{
    for (struct part *part = outline->root; part < outline->root->end; part++) {
        if (has_node(excluded, part->node)) {
            part->dropped = part->is_hidden = true;
        }
    }
    outline_measure(outline);
}

static const struct part *select_content(struct outline *outline,
                                         const struct content_options *options)
{
    sort_nodes(&options->chosen);
    sort_nodes(&options->excluded);
    reveal_content(outline);
    label_all(outline);
    if (options->chosen.count) {
        keep_chosen(outline, &options->chosen);
    } else {
        furniture_drop(outline);
    }
    if (options->chosen.count || options->excluded.count) {
        drop_excluded(outline, &options->excluded);
    }
    return options->chosen.count ? outline->root : model_select(outline);
}

void content_write(xmlDocPtr doc, const struct content_options *options, struct buf *text,
                   struct buf *markdown)
{
    struct outline outline;
    outline_init(&outline, doc);
    const struct part *root = select_content(&outline, options);
    if (text) {
        plain_write(root, text);
    }
    if (markdown) {
        markdown_write(root, options->drops_links ? NULL : options->base, markdown);
    }
    outline_clear(&outline);
}
