#include "parser/content/model/context.h"

#include <assert.h>
#include <sys/param.h>

#include "common/core/base/mem.h"

enum {
    WIDER_LEVELS = 4
};

/* Letters, those that are expected to be content, and the same for blocks. */
struct sum {
    float letters, content, blocks, good;
};

struct context {
    const struct blocks *blocks;
    const float *chances;
    struct sum *before; /* of the blocks before each, and before the end */
    struct sum *groups; /* at each group's first block */
};

static struct sum add_block(struct sum sum, float letters, float chance)
{
    return (struct sum){sum.letters + letters, sum.content + letters * chance, sum.blocks + 1,
                        sum.good + chance};
}

static struct sum between(const struct context *context, int first, int end)
{
    int count = (int)context->blocks->count;
    const struct sum *a = &context->before[MAX(MIN(first, count), 0)];
    const struct sum *b = &context->before[MAX(MIN(end, count), 0)];
    return (struct sum){b->letters - a->letters, b->content - a->content, b->blocks - a->blocks,
                        b->good - a->good};
}

static void add_sum(struct row *row, struct sum sum)
{
    row_add_share(row, sum.content, sum.letters);
    row_add_share(row, sum.good, sum.blocks);
}

static void add_neighbours(struct row *row, const struct context *context, int index)
{
    static const int REACHES[] = {3, 10};
    row_add_share(row, context->chances[index], 1);
    row_add_share(row, between(context, index - 1, index).good, 1);
    row_add_share(row, between(context, index + 1, index + 2).good, 1);
    for (size_t i = 0; i < COUNT_OF(REACHES); i++) {
        add_sum(row, between(context, index - REACHES[i], index));
        add_sum(row, between(context, index + 1, index + 1 + REACHES[i]));
    }
}

static void add_ancestors(struct row *row, const struct context *context, size_t index,
                          float content)
{
    const struct box *boxes = context->blocks->boxes;
    const struct box *box = blocks_box(context->blocks, index);
    for (int level = 0; level < WIDER_LEVELS; level++) {
        box = &boxes[box->wider];
        struct sum sum = between(context, box->first, box->end);
        add_sum(row, sum);
        row_add_share(row, sum.content, content);
    }

    /* The largest element around the block that is not yet the one with most of the content. */
    const struct box *inner = blocks_box(context->blocks, index);
    int steps = 0;
    for (box = &boxes[inner->wider]; box != boxes && steps < UINT8_MAX &&
                                     between(context, box->first, box->end).content < content / 2;
         steps++) {
        inner = box;
        box = &boxes[box->wider];
    }
    row_add_count(row, steps);
    add_sum(row, between(context, inner->first, inner->end));
    add_sum(row, between(context, box->first, box->end));
    row_add_share(row, between(context, inner->first, inner->end).content, content);
}

void context_add(struct table *table, const struct blocks *blocks, const float *chances)
{
    struct context context = {blocks, chances, mem_new((blocks->count + 1) * sizeof(struct sum)),
                              mem_new(blocks->count * sizeof(struct sum))};
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = &blocks->items[i];
        context.before[i + 1] = add_block(context.before[i], (float)block->letters, chances[i]);
        context.groups[block->group] =
            add_block(context.groups[block->group], (float)block->letters, chances[i]);
    }
    float content = context.before[blocks->count].content;
    size_t heading = 0;
    for (size_t i = 0; i < blocks->count; i++) {
        const struct block *block = &blocks->items[i];
        struct row row = table_row(table, i, TABLE_OWN_COLUMNS);
        add_neighbours(&row, &context, (int)i);
        add_ancestors(&row, &context, i, content);
        add_sum(&row, context.groups[block->group]);
        row_add_share(&row, context.groups[block->group].content, content);
        row_add_share(&row, context.before[i].content, content);
        row_add_letters(&row, (int)context.before[i].content);
        row_add_letters(&row, (int)(content - context.before[i + 1].content));
        row_add_letters(&row, (int)content);
        row_add_share(&row, chances[block->twin], 1);
        row_add_share(&row, chances[heading], 1);
        assert(row.at <= table_row(table, i, TABLE_COLUMNS).at);
        heading = blocks_part(blocks, i)->element->kind == ELEMENT_HEADING ? i : heading;
    }
    free(context.before);
    free(context.groups);
}
