/* A neural network with one hidden layer. That layer works in whole numbers, so that one
 * instruction takes eight of a block's features. */
#pragma once

#include "parser/content/model/table.h"

/* Its value is the weighted sum of a row and `bias`, or 0 if that is negative. */
struct neuron {
    int16_t weights[TABLE_COLUMNS];
    int32_t bias;
    float gain; /* in the logarithm of the odds, for each unit of its value */
};

struct network {
    const struct neuron *neurons;
    size_t count;   /* a multiple of 4 */
    size_t columns; /* that it reads */
    float bias;
};

/* The probability that the block of this row is content. */
float network_judge(const struct network *network, struct row row);
