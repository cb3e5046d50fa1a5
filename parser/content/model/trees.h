/* Boosted trees in which all the nodes of one level ask the same question, so that one instruction
 * asks it of many blocks. */
#pragma once

#include "parser/content/model/table.h"

enum {
    TREES_DEPTH = 6,
    TREES_UNIT = 512 /* of a leaf, for a factor of e in the odds */
};

struct tree {
    uint8_t columns[TREES_DEPTH];
    uint8_t borders[TREES_DEPTH]; /* a greater value sets that level's bit of the leaf's number */
    int8_t leaves[1 << TREES_DEPTH];
};

/* Sets each block's probability of being content. */
void trees_judge(const struct tree *trees, size_t count, const struct table *table, float *chances);
