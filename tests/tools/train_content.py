"""Trains the model of a page's main content, and writes parser/content/model/weights.inc.

Usage: TRAWL_CONFORMANCE_DIR=... train_content.py BUILD/tests/tools/content_blocks [--validate]

It needs NumPy, and the manuals of PostgreSQL and Python. With --validate it writes nothing, and
gives the accuracy on each fifth of the domains of a model that is trained, word scores and all, on
the other four.
"""

import json
import os
import struct
import subprocess
import sys
import textwrap
import zlib
from collections import defaultdict
from pathlib import Path

import numpy

import content_network
from content_labels import label_blocks

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests/support")]
import labelled_pages  # noqa: E402
from labelled_pages import words_of  # noqa: E402

DESCRIBE, FEATURES, CHOOSE = range(3)
NAME_PLACES, TEXT_PLACES = 1 << 13, 1 << 14  # see words.h
OWN_COLUMNS, COLUMNS = 120, 160  # see table.h
FIRST_NEURONS, SECOND_NEURONS = 16, 32
LEAST_CHANCE = 0.03  # for the second network to be asked; see model.c
FEWEST_DOMAINS = 5  # that have a word, for it to get a score
MANUALS = ["/usr/share/doc/postgresql-doc-*/html", "/usr/share/doc/python3*/html"]
MANUAL = "manual"


class Tool:
    def __init__(self, path):
        self.process = subprocess.Popen([path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(self, step, page, scores=bytes(NAME_PLACES + TEXT_PLACES), chances=()):
        html = page["html"].encode(errors="replace")
        self.process.stdin.write(struct.pack("3I", step, len(html), len(chances)) + scores +
                                 numpy.asarray(chances, "f4").tobytes() + html)
        self.process.stdin.flush()
        return self.process.stdout.read(*struct.unpack("I", self.process.stdout.read(4)))

    def features(self, page, scores, chances=()):
        cells = numpy.frombuffer(self.ask(FEATURES, page, scores, chances), "i2")
        return cells.reshape(-1, COLUMNS)[:, :COLUMNS if len(chances) else OWN_COLUMNS].astype("u1")


def manual_pages():
    """The labelled sets have few indexes and references, where the rules do well. So what the rules
    keep of some such pages stands as their label."""
    found = []
    for pattern in MANUALS:
        paths = sorted(sorted(Path("/").glob(pattern[1:]))[-1].rglob("*.html"))
        paths = paths[::len(paths) // 40] + sorted(paths, key=os.path.getsize)[-40:-4:3]
        found += [{"html": path.read_text(), "type": MANUAL, "domain": pattern} for path in paths]
    return found


def describe(tool, page):
    """A block weighs what it could add to its page's F1, and a short one a little more. The
    kinds of which the sets have few pages weigh more."""
    page.update(json.loads(tool.ask(DESCRIBE, page), strict=False))
    page.setdefault("main_content", page["rules"])
    page["labels"] = label_blocks([words_of(text) for text, _ in page["blocks"]],
                                  words_of(page["main_content"]))
    sizes = numpy.array([len(words_of(text)) + 1.0 for text, _ in page["blocks"]])
    wanted = len(words_of(page["main_content"]))
    page["is_usable"] = (len(page["blocks"]) >= 24 and wanted > 0
                         and (sizes * page["labels"]).sum() > 0.4 * wanted)
    page["weights"] = numpy.minimum(sizes / (wanted + 50), 0.15)
    page["weights"] *= min(1, 4 / (page["weights"].sum() or 1)) * {
        MANUAL: 1.5, "forum": 2, labelled_pages.NEWS: 4}.get(page["type"], 1)
    page["votes"] = votes_of(page, sizes)


def votes_of(page, sizes):
    """For each place in the word scores that the page uses, the share of content there."""
    sums = defaultdict(lambda: [0.0, 0.0])
    before = numpy.concatenate([[0], numpy.cumsum(sizes)])
    content = numpy.concatenate([[0], numpy.cumsum(sizes * page["labels"])])
    for first, end, places in page["elements"]:
        for place in places:
            sums[place][0] += content[end] - content[first]
            sums[place][1] += before[end] - before[first]
    for (_, places), label in zip(page["blocks"], page["labels"]):
        for place in places:
            sums[NAME_PLACES + place][0] += label
            sums[NAME_PLACES + place][1] += 1
    return {place: good / total for place, (good, total) in sums.items() if total}


class WordScores:
    """Each domain has one vote on each word."""

    def __init__(self, pages):
        self.by_domain = defaultdict(lambda: defaultdict(list))
        for page in pages:
            for place, share in page["votes"].items():
                self.by_domain[page["domain"]][place].append(share)
        self.totals = sum(self.votes(domain) for domain in list(self.by_domain))

    def votes(self, domain):
        votes = numpy.zeros((2, NAME_PLACES + TEXT_PLACES))
        for place, shares in self.by_domain.get(domain, {}).items():
            votes[:, place] = sum(shares) / len(shares), 1
        return votes

    def without(self, domain=None):
        """The networks must learn from scores that have not seen the page's own site."""
        good, count = self.totals - self.votes(domain)
        usual = numpy.repeat([0.25, 0.45], [NAME_PLACES, TEXT_PLACES])
        share = (good + 6 * usual) / (count + 6)
        score = 32 * numpy.log(share / (1 - share) * (1 - usual) / usual)
        steps = numpy.where(count >= FEWEST_DOMAINS, numpy.round(score / 4) * 4, 0)
        return numpy.clip(steps, -124, 124).astype("i1").tobytes()


def fold_of(page, count):
    return zlib.crc32(f"{count} {page['domain']}".encode()) % count


def fit(pages, tables, neurons):
    labels, weights = (numpy.concatenate([page[key] for page in pages])
                       for key in ("labels", "weights"))
    return content_network.fit(numpy.concatenate(tables), labels, weights, neurons)


def train(tool, pages):
    """The second network learns from the first one's judgements of pages that it has not seen."""
    pages = [page for page in pages if page["is_usable"]]
    words = WordScores(pages)
    scores = [words.without(page["domain"]) for page in pages]
    tables = [tool.features(page, own) for page, own in zip(pages, scores)]
    wider = [None] * len(pages)
    for fold in range(3):
        held = [i for i, page in enumerate(pages) if fold_of(page, 3) == fold]
        rest = sorted(set(range(len(pages))) - set(held))
        first = fit([pages[i] for i in rest], [tables[i] for i in rest], FIRST_NEURONS)
        for i in held:
            wider[i] = tool.features(pages[i], scores[i], first.judge(tables[i]))
    return words.without(), fit(pages, tables, FIRST_NEURONS), fit(pages, wider, SECOND_NEURONS)


def extract(tool, model, page):
    scores, first, second = model
    if page["is_left_to_rules"]:
        return page["rules"]
    chances = first.judge(tool.features(page, scores))
    chances = numpy.where(chances >= LEAST_CHANCE,
                          second.judge(tool.features(page, scores, chances)), chances)
    return tool.ask(CHOOSE, page, scores, chances).decode()


def report(title, pages, key):
    labelled = [page for page in pages if page["type"] != MANUAL]
    found = labelled_pages.scores(labelled, [page[key] for page in labelled])
    print(title, *(f"{name} {score:.3f}" for name, score in found.items()), sep="  ", flush=True)


def braces(numbers):
    return "{" + ",".join(map(str, numbers)) + "}"


def write(model):
    scores = numpy.frombuffer(model[0], "i1")
    parts = [f"static const struct word_scores WORD_SCORES = "
             f"{braces([braces(scores[:NAME_PLACES]), braces(scores[NAME_PLACES:])])};"]
    for name, network in zip(["FIRST", "SECOND"], model[1:]):
        neurons = [braces([braces(weights), bias, f"{gain:.6e}F"]) for weights, bias, gain
                   in zip(network.weights.T, network.biases, network.gains)]
        shape = [f"{name}_NEURONS", len(neurons), len(network.weights), f"{network.bias:.6e}F"]
        parts += [f"static const struct neuron {name}_NEURONS[] = {braces(neurons)};",
                  f"static const struct network {name}_NETWORK = {braces(shape)};"]
    lines = (line.replace(", ", ",") for part in parts
             for line in textwrap.wrap(part.replace(",", ", "), 120))
    (ROOT / "parser/content/model/weights.inc").write_text(
        "/* Generated by tests/tools/train_content.py. docs/content.md credits its labelled pages. "
        "*/\n" + "\n".join(lines) + "\n")


def main():
    tool = Tool(sys.argv[1])
    pages = [*labelled_pages.pages(), *labelled_pages.articles(), *manual_pages()]
    for page in pages:
        describe(tool, page)
    report("The rules alone:", pages, "rules")
    if "--validate" not in sys.argv:
        return write(train(tool, pages))
    for fold in range(5):
        model = train(tool, [page for page in pages if fold_of(page, 5) != fold])
        for page in pages:
            if fold_of(page, 5) == fold:
                page["text"] = extract(tool, model, page)
    report("Cross-validated:", pages, "text")


if __name__ == "__main__":
    main()
