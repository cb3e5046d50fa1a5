#include "parser/content/model/choice.h"

#include <sys/param.h>

#include "common/core/base/mem.h"
#include "parser/content/cart.h"
#include "parser/content/label.h"
#include "parser/content/model/repeats.h"
#include "parser/content/write/grid.h"

#define SHARE_OF_SCORE 0.5F

enum {
    THRESHOLD_STEPS = 4,
    BOOK_LETTERS = 50000
};

/* A block raises a page's F1 if its chance is above half of that F1. So where the model is
 * sure of little, it takes less to be content, and no page is left empty. */
static float find_threshold(const struct blocks *blocks, const float *chances)
{
    float threshold = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        threshold = MAX(threshold, SHARE_OF_SCORE * chances[i]);
    }
    for (int step = 0; step < THRESHOLD_STEPS; step++) {
        float wanted = 0;
        float taken = 0;
        float right = 0;
        for (size_t i = 0; i < blocks->count; i++) {
            float letters = (float)blocks->items[i].letters;
            wanted += letters * chances[i];
            taken += chances[i] >= threshold ? letters : 0;
            right += chances[i] >= threshold ? letters * chances[i] : 0;
        }
        threshold = SHARE_OF_SCORE * 2 * right / (wanted + taken + 1);
    }
    return threshold;
}

static bool has_code(const struct selection *selection)
{
    return selection->code > selection->letters / 100;
}

/* A manual must not lose a line of code or a short note here and there, nor a book a paragraph. So
 * on such a page, the rules' choice is added where the model agrees with most of it. */
static void keep_document_whole(const struct blocks *blocks, const struct selection *selection,
                                bool *is_kept)
{
    int agreed = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        agreed += is_kept[i] && blocks->items[i].is_kept ? blocks->items[i].letters : 0;
    }
    bool is_document = (has_code(selection) || selection->letters > BOOK_LETTERS) &&
                       agreed > selection->letters / 10 * 9;
    for (size_t i = 0; is_document && i < blocks->count; i++) {
        is_kept[i] |= blocks->items[i].is_kept;
    }
}

/* Text keeps its heading, and the code within it, unless the rules too have dropped those. */
static void keep_headings_and_code(const struct blocks *blocks, bool *is_kept)
{
    for (size_t i = blocks->count - 1; i-- > 0;) {
        enum element_kind kind = blocks_part(blocks, i)->element->kind;
        bool heads = kind == ELEMENT_HEADING &&
                     (is_kept[i + 1] || (i + 2 < blocks->count && is_kept[i + 2]));
        bool belongs = heads || (kind == ELEMENT_PREFORMATTED && i > 0 && is_kept[i - 1]);
        is_kept[i] |= belongs && blocks->items[i].is_kept;
    }
}

/* A table of data with some of its cells missing would say something else. One without a head is
 * taken for data if it has neither sentences nor mostly links. */
static void keep_tables_whole(const struct blocks *blocks, bool *is_kept)
{
    const struct part *root = blocks->outline->root;
    for (const struct part *part = root; part < root->end; part = outline_next(part)) {
        struct grid grid;
        if (part->element->kind != ELEMENT_TABLE || !part->all.letters || !grid_init(&grid, part) ||
            (!grid.headed && (part->all.prose || part->all.linked > part->all.letters / 2))) {
            continue;
        }
        const struct box *box = &blocks->boxes[part - root];
        int kept = 0;
        for (int32_t i = box->first; i < box->end; i++) {
            kept += is_kept[i] ? blocks->items[i].letters : 0;
        }
        for (int32_t i = box->first; i < box->end; i++) {
            is_kept[i] = 3 * kept > box->all.letters;
        }
    }
}

/* A product keeps the price in its form, unless the rules too have dropped that. */
static void keep_price(const struct blocks *blocks, bool *is_kept)
{
    const struct part *root = blocks->outline->root;
    const struct part *price = cart_find_price(root);
    for (const struct part *part = price; part && part < price->block->end;
         part = outline_next(part)) {
        if (part->letters) {
            int32_t block = blocks->boxes[part - root].block;
            is_kept[block] |= blocks->items[block].is_kept;
            return;
        }
    }
}

/* What has no text, such as a picture, stays where most of the text around it does. */
static void drop_empty_parts(const struct blocks *blocks)
{
    struct part *root = blocks->outline->root;
    for (struct part *part = root + 1; part < root->end;) {
        const struct part *parent = part->parent;
        int had = blocks->boxes[part - root].all.letters;
        /* A highlighter may put each run of white space in an element of its own. */
        if (part->text.ptr || (had ? part->all.letters : parent->in_code)) {
            part++;
            continue;
        }
        part->dropped |=
            had || part->label == LABEL_BOILERPLATE ||
            (part->element->kind != ELEMENT_BREAK && part->element->kind != ELEMENT_CELL &&
             2 * parent->all.letters <= blocks->boxes[parent - root].all.letters);
        part = part->end;
    }
}

void choice_apply(const struct blocks *blocks, const struct selection *selection,
                  const float *chances)
{
    struct part *root = blocks->outline->root;
    bool *is_kept = mem_resize(NULL, blocks->count, sizeof *is_kept);
    float threshold = find_threshold(blocks, chances);
    for (size_t i = 0; i < blocks->count; i++) {
        is_kept[i] = chances[i] >= threshold;
    }
    keep_document_whole(blocks, selection, is_kept);
    keep_headings_and_code(blocks, is_kept);
    /* A manual says the same of many functions, and an article may have a refrain. */
    repeats_drop(blocks, has_code(selection) || selection->is_article, is_kept);
    keep_tables_whole(blocks, is_kept);
    keep_price(blocks, is_kept);
    for (struct part *part = root + 1; part < root->end; part = outline_next(part)) {
        bool is_inline_clutter = part->label == LABEL_BOILERPLATE &&
                                 !element_is_block(part->element) &&
                                 2 * part->all.letters < part->block->all.letters;
        part->dropped |=
            is_inline_clutter || (part->letters && !is_kept[blocks->boxes[part - root].block]);
    }
    outline_measure(blocks->outline);
    drop_empty_parts(blocks);
    free(is_kept);
}
