"""Finds which of a page's blocks are in the text that is labelled as its main content."""

from collections import Counter, defaultdict

import numpy

LONG = 6  # words, with which a block is not found in the label by chance


class Label:
    """Each of its words can be taken once."""

    def __init__(self, words):
        self.words, self.is_free, self.places = words, [True] * len(words), defaultdict(list)
        for at, word in enumerate(words):
            self.places[word].append(at)
            self.places[tuple(words[at:at + 3])].append(at)

    def take_whole(self, words):
        for at in self.places.get(tuple(words[:3]) if len(words) >= 3 else words[0], ()):
            if self.words[at:at + len(words)] == words and all(self.is_free[at:at + len(words)]):
                self.is_free[at:at + len(words)] = [False] * len(words)
                return True
        return False

    def length_of_run(self, words, first, at):
        length, most = 0, min(len(words) - first, len(self.words) - at)
        while (length < most and self.is_free[at + length]
               and self.words[at + length] == words[first + length]):
            length += 1
        return length

    def take_runs(self, words):
        """Returns the share of the words that it has in runs of three or more."""
        first = taken = 0
        while first < len(words) - 2:
            length, at = max(((self.length_of_run(words, first, at), at) for at
                              in self.places.get(tuple(words[first:first + 3]), ())[:20]),
                             default=(0, 0))
            if length >= 3:
                self.is_free[at:at + length] = [False] * length
                taken += length
            first += length if length >= 3 else 1
        return taken / len(words)


def nearest_first(indexes, shares):
    good = numpy.flatnonzero(shares > 0.5)
    return sorted(indexes, key=lambda index: abs(good - index).min() if len(good) else 0)


def label_blocks(texts, truth):
    """Returns for each list of words in `texts` the share that is in `truth`. Whole blocks take
    their words before parts of blocks do, and long ones before short ones, so that a menu's word is
    not found in a paragraph. Of blocks with the same words, those beside content come first."""
    label, shares, counts = Label(truth), numpy.zeros(len(texts)), Counter(map(tuple, texts))
    long = sorted((i for i, words in enumerate(texts) if len(words) >= LONG),
                  key=lambda i: -len(texts[i]))
    for index in (i for i in long if counts[tuple(texts[i])] == 1):
        shares[index] = label.take_whole(texts[index])
    for index in nearest_first((i for i in long if counts[tuple(texts[i])] > 1), shares):
        shares[index] = label.take_whole(texts[index])
    for index in long:
        shares[index] = shares[index] or label.take_runs(texts[index])
    short = nearest_first((i for i, words in enumerate(texts) if 0 < len(words) < LONG), shares)
    for index in sorted(short, key=lambda i: len(texts[i]) < 3):
        shares[index] = label.take_whole(texts[index]) or label.take_runs(texts[index])
    for index in range(1, len(texts)):
        shares[index] = shares[index] if texts[index] else shares[index - 1]
    return shares
