"""Fits a network of the kind that parser/content/model/network.h describes."""

from dataclasses import dataclass

import numpy

EPOCHS, BATCH = 16, 512
RATE, DECAY = 4e-3, 0.4
DROPOUT = 0.2  # the share of a block's features that are withheld at each step


def chance_of(odds):
    return 1 / (1 + numpy.exp(-numpy.clip(odds, -30, 30)))


@dataclass
class Network:
    weights: numpy.ndarray  # a row for each feature, and a column for each neuron
    biases: numpy.ndarray
    gains: numpy.ndarray
    bias: float

    def judge(self, table):
        values = numpy.maximum(table @ self.weights.astype(float) + self.biases, 0)
        return chance_of(values @ self.gains + self.bias)


class Adam:
    """Adam with decoupled weight decay (Loshchilov and Hutter), for one array."""

    def __init__(self, values, decay=0.0):
        self.values, self.decay, self.steps = values.astype("f4"), decay, 0
        self.mean, self.square = numpy.zeros_like(self.values), numpy.zeros_like(self.values)

    def step(self, slope, rate):
        self.steps += 1
        self.mean += 0.1 * (slope - self.mean)
        self.square += 0.01 * (slope * slope - self.square)
        size = numpy.sqrt(self.square / (1 - 0.99 ** self.steps)) + 1e-8
        self.values -= rate * (self.mean / size + self.decay * self.values)


def in_whole_numbers(weights, biases, gains, bias, centre):
    """`weights` are for features less their `centre`. Each neuron gets a scale of its own, at which
    no sum can overflow 32 bits."""
    scales = 4096 / numpy.maximum(abs(weights).max(0), 1e-4)
    whole = numpy.round(weights * scales).astype(int)
    return Network(whole, numpy.round(biases * scales - centre @ whole).astype(int), gains / scales,
                   float(bias[0]))


def fit(cells, labels, importance, neurons):
    """Minimises the weighted cross-entropy. An epoch takes each block by a chance that grows with
    its importance, since most blocks are the short lines of menus."""
    random = numpy.random.default_rng(1)
    least = numpy.quantile(importance, 0.85)
    epochs = [random.permutation(numpy.flatnonzero(random.random(len(cells)) * least < importance))
              for _ in range(EPOCHS)]
    labels, importance = labels.astype("f4"), numpy.maximum(importance / least, 1).astype("f4")
    centre = cells[epochs[0]].mean(0).astype("f4")
    spread = cells[epochs[0]].std(0).astype("f4") + 1
    masks = (random.random((16 * BATCH, len(centre))) > DROPOUT) / (spread * (1 - DROPOUT))
    weights, biases, gains, bias = arrays = [
        Adam(random.normal(0, 0.5, (len(centre), neurons)) / len(centre) ** 0.5, DECAY),
        Adam(numpy.zeros(neurons)), Adam(random.normal(0, neurons ** -0.5, neurons), DECAY),
        Adam(numpy.zeros(1))]
    order = numpy.concatenate(epochs)
    for at in range(0, len(order) - BATCH, BATCH):
        batch, mask = order[at:at + BATCH], random.integers(len(masks) - BATCH)
        inputs = (cells[batch] - centre) * masks[mask:mask + BATCH]
        values = numpy.maximum(inputs @ weights.values + biases.values, 0)
        chances = chance_of(values @ gains.values + bias.values)
        errors = (chances - labels[batch]) * importance[batch]
        inner = numpy.outer(errors, gains.values) * (values > 0)
        slopes = inputs.T @ inner, inner.sum(0), errors @ values, errors.sum()
        for array, slope in zip(arrays, slopes):
            array.step(slope, RATE * (1 - at / len(order)))
    is_used = cells.any(0)[:, None]
    return in_whole_numbers(weights.values / spread[:, None] * is_used, biases.values, gains.values,
                            bias.values, centre)
