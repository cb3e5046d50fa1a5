#include "parser/content/model/model.h"

#include "common/core/base/mem.h"
#include "parser/content/label.h"
#include "parser/content/model/choice.h"
#include "parser/content/model/context.h"
#include "parser/content/model/features.h"
#include "parser/content/model/network.h"

#include "parser/content/model/weights.inc"

#define LEAST_CHANCE 0.03F

enum {
    FEWEST_BLOCKS = 24
};

/* A thread may have code too. */
static bool may_be_thread(const struct outline *outline)
{
    int posts = 0;
    for (const struct part *part = outline->root; part < outline->root->end;
         part = outline_next(part)) {
        posts += str_starts(part->classes, "post");
        if (part->label == LABEL_DISCUSSION || posts > 1 ||
            (part->all.letters && element_is(part->element, "noscript"))) {
            return true;
        }
    }
    return false;
}

bool model_applies(const struct outline *outline, const struct selection *selection, int letters)
{
    if (selection->code > selection->letters / 100 && selection->letters > letters / 5 * 4 &&
        !may_be_thread(outline)) {
        return false;
    }
    const struct part *last = NULL;
    int blocks = 0;
    for (const struct part *part = outline->root;
         part < outline->root->end && blocks < FEWEST_BLOCKS;
         part = part->is_hidden ? part->end : part + 1) {
        blocks += part->letters && part->block != last;
        last = part->letters ? part->block : last;
    }
    return blocks == FEWEST_BLOCKS;
}

/* Many blocks are plainly menus, and get no second look. */
static void judge(const struct blocks *blocks, struct table *table, float *chances)
{
    for (size_t i = 0; i < blocks->count; i++) {
        chances[i] = network_judge(&FIRST_NETWORK, table_row(table, i, 0));
    }
    context_add(table, blocks, chances);
    for (size_t i = 0; i < blocks->count; i++) {
        if (chances[i] >= LEAST_CHANCE) {
            chances[i] = network_judge(&SECOND_NETWORK, table_row(table, i, 0));
        }
    }
}

const struct part *model_select(struct outline *outline)
{
    int letters = outline->root->all.letters;
    struct selection selection = selection_make(outline);
    if (!model_applies(outline, &selection, letters)) {
        return selection.content;
    }
    struct blocks blocks;
    selection_undo(outline);
    blocks_init(&blocks, outline, &WORD_SCORES);
    struct table table = features_make(&blocks, &selection);
    float *chances = mem_resize(NULL, blocks.count, sizeof *chances);
    judge(&blocks, &table, chances);
    choice_apply(&blocks, &selection, chances);
    free(chances);
    free(table.cells);
    blocks_clear(&blocks);
    return outline->root;
}
