"""Trains the model of a page's main content, and writes parser/content/model/weights.inc.

Usage: TRAWL_CONFORMANCE_DIR=... train_content.py BUILD/tests/tools/content_blocks [--validate]

It needs CatBoost (micromamba create -n train -c conda-forge catboost), and the manuals of
PostgreSQL and Python. With --validate it writes nothing, and gives the accuracy on each fifth of
the domains of a model that is trained, word scores and all, on the other four.
"""

import json
import os
import struct
import subprocess
import sys
import tempfile
import textwrap
import zlib
from collections import Counter, defaultdict
from pathlib import Path

import numpy
from catboost import CatBoost, Pool

ROOT = Path(__file__).resolve().parents[2]
sys.path[:0] = [str(ROOT / "tests/support")]
import labelled_pages  # noqa: E402
from labelled_pages import words_of  # noqa: E402

DESCRIBE, FEATURES, CHOOSE = range(3)
NAME_PLACES, TEXT_PLACES = 1 << 13, 1 << 14  # see words.h
DEPTH, UNIT = 6, 512  # see trees.h
FIRST_TREES, SECOND_TREES = 100, 180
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
        cells = numpy.frombuffer(self.ask(FEATURES, page, scores, chances), "u1")
        return cells.reshape(-1, len(page["blocks"])).T


def manual_pages():
    """The labelled sets have few indexes and references, where the rules do well. So what the rules
    keep of some such pages stands as their label."""
    found = []
    for pattern in MANUALS:
        paths = sorted(sorted(Path("/").glob(pattern[1:]))[-1].rglob("*.html"))
        paths = paths[::len(paths) // 40] + sorted(paths, key=os.path.getsize)[-40:-4:3]
        found += [{"html": path.read_text(), "type": MANUAL, "domain": pattern} for path in paths]
    return found


def label_blocks(page):
    """Returns for each block the share of its words that are in the label. Long blocks take their
    words of the label first, so that a menu's word is not found in a paragraph. Of short blocks
    with the same words, those beside content come first."""
    truth, texts = words_of(page["main_content"]), [words_of(text) for text, _ in page["blocks"]]
    is_free, shares, places = [True] * len(truth), numpy.zeros(len(texts)), defaultdict(list)
    for at, word in enumerate(truth):
        places[word].append(at)
        places[tuple(truth[at:at + 3])].append(at)

    def take(words, key):
        for at in places.get(key, ()):
            if truth[at:at + len(words)] == words and all(is_free[at:at + len(words)]):
                is_free[at:at + len(words)] = [False] * len(words)
                return len(words)
        return 0

    def label(index):
        words = texts[index]
        taken = take(words, tuple(words[:3]) if len(words) >= 3 else words[0])
        if not taken and len(words) >= 5:
            taken = sum(take(words[at:at + 3], tuple(words[at:at + 3]))
                        for at in range(0, len(words) - 2, 3)) * len(words) / (len(words) // 3 * 3)
        shares[index] = taken / len(words)

    once = Counter(map(tuple, texts))
    sure = {i for i, words in enumerate(texts) if len(words) >= 6 and once[tuple(words)] == 1}
    for index in sorted(sure, key=lambda i: -len(texts[i])):
        label(index)
    good = numpy.flatnonzero(shares > 0.5)
    distances = [abs(good - i).min() if len(good) else 0 for i in range(len(texts))]
    for index in sorted((i for i in range(len(texts)) if texts[i] and i not in sure),
                        key=lambda i: (len(texts[i]) < 3, distances[i])):
        label(index)
    for index in range(1, len(texts)):
        shares[index] = shares[index] if texts[index] else shares[index - 1]
    return shares


def describe(tool, page):
    """A block weighs what it could add to its page's F1, and a short one a little more."""
    page.update(json.loads(tool.ask(DESCRIBE, page), strict=False))
    page.setdefault("main_content", page["rules"])
    page["labels"] = label_blocks(page)
    sizes = numpy.array([len(words_of(text)) + 1.0 for text, _ in page["blocks"]])
    wanted = len(words_of(page["main_content"]))
    page["is_usable"] = (len(page["blocks"]) >= 24 and wanted > 0
                         and (sizes * page["labels"]).sum() > 0.4 * wanted)
    page["weights"] = numpy.minimum(sizes / (wanted + 50), 0.15)
    page["weights"] *= min(1, 4 / (page["weights"].sum() or 1)) * {
        MANUAL: 1.5, labelled_pages.NEWS: 4}.get(page["type"], 1)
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
        """The trees must learn from scores that have not seen the page's own site."""
        good, count = self.totals - self.votes(domain)
        usual = numpy.repeat([0.25, 0.45], [NAME_PLACES, TEXT_PLACES])
        share = (good + 6 * usual) / (count + 6)
        score = 32 * numpy.log(share / (1 - share) * (1 - usual) / usual)
        steps = numpy.where(count >= FEWEST_DOMAINS, numpy.round(score / 4) * 4, 0)
        return numpy.clip(steps, -124, 124).astype("i1").tobytes()


def fold_of(page, count):
    return zlib.crc32(f"{count} {page['domain']}".encode()) % count


def fit(pages, tables, count):
    """Returns the trees as trees.h has them. Of the lightest blocks only a sample is used."""
    cells = numpy.concatenate(tables)
    labels, weights = (numpy.concatenate([page[key] for page in pages])
                       for key in ("labels", "weights"))
    least = numpy.quantile(weights, 0.75)
    is_used = numpy.random.default_rng(1).random(len(weights)) * least < weights
    weights = numpy.maximum(weights, least)[is_used]
    model = CatBoost({"loss_function": "CrossEntropy", "iterations": count, "depth": DEPTH,
                      "learning_rate": 16 / count + 0.02, "l2_leaf_reg": 60, "border_count": 48,
                      "rsm": 0.3, "leaf_estimation_iterations": 1, "random_seed": 1,
                      "logging_level": "Silent", "allow_writing_files": False})
    model.fit(Pool(cells[is_used], labels[is_used], weight=weights / weights.mean()))
    with tempfile.NamedTemporaryFile() as file:
        model.save_model(file.name, format="json")
        trees = json.loads(Path(file.name).read_text())["oblivious_trees"]
    padding = [{"float_feature_index": 0, "border": 255}] * DEPTH
    return [([split["float_feature_index"] for split in (tree["splits"] + padding)[:DEPTH]],
             [int(split["border"]) for split in (tree["splits"] + padding)[:DEPTH]],
             numpy.clip(numpy.round(numpy.resize(tree["leaf_values"], 1 << DEPTH) * UNIT), -127,
                        127).astype(int)) for tree in trees]


def judge(trees, tables):
    columns = numpy.ascontiguousarray(numpy.concatenate(tables).T)
    sums = sum(leaves[sum((columns[column] > border).view("u1") << level for level, (column, border)
                          in enumerate(zip(asked, borders)))] for asked, borders, leaves in trees)
    return numpy.split(1 / (1 + numpy.exp(-sums / UNIT)), numpy.cumsum(list(map(len, tables)))[:-1])


def train(tool, pages):
    """The second trees learn from the first trees' judgements of pages that those have not seen."""
    pages = [page for page in pages if page["is_usable"]]
    words = WordScores(pages)
    scores = [words.without(page["domain"]) for page in pages]
    tables = [tool.features(page, own) for page, own in zip(pages, scores)]
    wider = [None] * len(pages)
    for fold in range(3):
        held = [i for i, page in enumerate(pages) if fold_of(page, 3) == fold]
        rest = sorted(set(range(len(pages))) - set(held))
        trees = fit([pages[i] for i in rest], [tables[i] for i in rest], FIRST_TREES)
        for i, chances in zip(held, judge(trees, [tables[i] for i in held])):
            wider[i] = tool.features(pages[i], scores[i], chances)
    return words.without(), fit(pages, tables, FIRST_TREES), fit(pages, wider, SECOND_TREES)


def extract(tool, model, pages):
    scores, first, second = model
    large = [page for page in pages if not page["is_left_to_rules"]]
    chances = judge(first, [tool.features(page, scores) for page in large])
    chances = judge(second, [tool.features(page, scores, own) for page, own in zip(large, chances)])
    for page in pages:
        page["text"] = page["rules"]
    for page, own in zip(large, chances):
        page["chances"], page["text"] = own, tool.ask(CHOOSE, page, scores, own).decode()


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
    for name, trees in zip(["FIRST_TREES", "SECOND_TREES"], model[1:]):
        parts.append(f"static const struct tree {name}[] = "
                     f"{braces(braces(map(braces, tree)) for tree in trees)};")
    lines = (line.replace(", ", ",") for part in parts
             for line in textwrap.wrap(part.replace(",", ", "), 120))
    (ROOT / "parser/content/model/weights.inc").write_text(
        "/* Generated by tests/tools/train_content.py. See docs/content.md. */\n"
        + "\n".join(lines) + "\n")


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
        extract(tool, model, [page for page in pages if fold_of(page, 5) == fold])
    report("Cross-validated:", pages, "text")


if __name__ == "__main__":
    main()
