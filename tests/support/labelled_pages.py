"""The public sets of pages whose main content is labelled, and how each is scored."""

import gzip
import json
import lzma
import os
import re
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

FOLDER = Path(os.environ.get("TRAWL_CONFORMANCE_DIR", "conformance"))
PAGES = FOLDER / "pages/pages.jsonl.xz"
NEWS = "news"  # the type that the pages of the set `articles` are given


def domain_of(url):
    labels = (urlsplit(url).hostname or url).split(".")
    return ".".join(labels[-3 if len(labels) > 2 and len(labels[-2]) <= 3 else -2:])


def pages():
    """Yields each page of the set `pages`, with `html`, `type`, `domain` and `main_content`."""
    with lzma.open(PAGES) as lines:
        for page in map(json.loads, lines):
            yield {**page, "domain": domain_of(page["url"] or page["id"]),
                   "main_content": page["main_content"] or ""}


def articles():
    truth = json.loads(gzip.decompress((FOLDER / "articles/ground-truth.json.gz").read_bytes()))

    def html_of(name):
        packed = (FOLDER / f"articles/html/{name}.html.gz").read_bytes()
        return gzip.decompress(packed).decode(errors="replace")

    return [{"html": html_of(name), "type": NEWS, "domain": domain_of(each["url"]),
             "main_content": each["articleBody"]} for name, each in truth.items()]


def words_of(text):
    return re.findall(r"\w+", text.lower())


def precision_and_recall(got, wanted):
    shared = sum((got & wanted).values())
    return (shared / max(sum(got.values()), 1) if got else float(not wanted),
            shared / max(sum(wanted.values()), 1) if wanted else float(not got))


def f1(precision, recall):
    return 2 * precision * recall / (precision + recall or 1)


def runs_of(text):
    words = re.findall(r"\w+", text)
    return Counter(zip(words, words[1:], words[2:], words[3:]))


def scores(labelled, texts):
    """The F1 of each type, and of `all` but the news, by each set's own method."""
    by_type, news = {"all": []}, []
    for page, text in zip(labelled, texts):
        if page["type"] == NEWS:
            news.append(precision_and_recall(runs_of(text), runs_of(page["main_content"])))
        else:
            score = f1(*precision_and_recall(Counter(words_of(text)),
                                             Counter(words_of(page["main_content"]))))
            by_type["all"].append(score)
            by_type.setdefault(page["type"], []).append(score)
    means = {name: sum(each) / len(each) for name, each in sorted(by_type.items()) if each}
    if news:
        means[NEWS] = f1(*(sum(each) / len(news) for each in zip(*news)))
    return means
