#include "parser/content/model/model.h"

#include "common/core/base/mem.h"
#include "parser/content/label.h"
#include "parser/content/model/choice.h"
#include "parser/content/model/context.h"
#include "parser/content/model/features.h"
#include "parser/content/model/trees.h"

#include "parser/content/model/weights.inc"

enum {
    FEWEST_BLOCKS = 24
};

/* A thread may have code too. */
static bool may_be_thread(const struct outline *outline)
{
    for (const struct part *part = outline->root; part < outline->root->end;
         part = outline_next(part)) {
        if (part->label == LABEL_DISCUSSION ||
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
    trees_judge(FIRST_TREES, COUNT_OF(FIRST_TREES), &table, chances);
    context_add(&table, &blocks, chances);
    trees_judge(SECOND_TREES, COUNT_OF(SECOND_TREES), &table, chances);
    choice_apply(&blocks, &selection, chances);
    free(chances);
    free(table.cells);
    blocks_clear(&blocks);
    return outline->root;
}
