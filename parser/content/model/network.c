#include "parser/content/model/network.h"

#include <math.h>

enum {
    AT_ONCE = 4 /* neurons, which share the loads of the row */
};

static float weigh(const struct neuron *neurons, const int16_t *cells, size_t columns)
{
    int32_t sums[AT_ONCE];
    for (size_t i = 0; i < AT_ONCE; i++) {
        sums[i] = neurons[i].bias;
    }
    for (size_t column = 0; column < columns; column++) {
        for (size_t i = 0; i < AT_ONCE; i++) {
            sums[i] += neurons[i].weights[column] * cells[column];
        }
    }
    float odds = 0;
    for (size_t i = 0; i < AT_ONCE; i++) {
        /* The sum or 0, without a branch that no processor could predict. */
        float sum = (float)sums[i];
        odds += neurons[i].gain * (sum + fabsf(sum));
    }
    return odds / 2;
}

float network_judge(const struct network *network, struct row row)
{
    float odds = network->bias;
    for (size_t i = 0; i < network->count; i += AT_ONCE) {
        odds += weigh(&network->neurons[i], row.at, network->columns);
    }
    return 1 / (1 + expf(-odds));
}
