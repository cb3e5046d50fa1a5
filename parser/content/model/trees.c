#include "parser/content/model/trees.h"

#include <math.h>
#include <string.h>

typedef uint8_t lanes __attribute__((vector_size(TABLE_LANES)));

static void add_tree(int32_t *sums, const struct tree *tree, const uint8_t *cells, size_t stride)
{
    lanes leaves = {0};
    for (int level = TREES_DEPTH - 1; level >= 0; level--) {
        lanes values;
        memcpy(&values, cells + tree->columns[level] * stride, sizeof values);
        leaves = leaves + leaves - (lanes)(values > tree->borders[level]);
    }
    uint8_t numbers[TABLE_LANES];
    memcpy(numbers, &leaves, sizeof numbers);
#pragma GCC unroll 16
    for (size_t i = 0; i < TABLE_LANES; i++) {
        sums[i] += tree->leaves[numbers[i]];
    }
}

void trees_judge(const struct tree *trees, size_t count, const struct table *table, float *chances)
{
    for (size_t first = 0; first < table->rows; first += TABLE_LANES) {
        int32_t sums[TABLE_LANES] = {0};
        for (size_t i = 0; i < count; i++) {
            add_tree(sums, &trees[i], table->cells + first, table->stride);
        }
        for (size_t i = 0; i < TABLE_LANES && first + i < table->rows; i++) {
            chances[first + i] = 1 / (1 + expf(-(float)sums[i] / TREES_UNIT));
        }
    }
}
