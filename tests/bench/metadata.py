"""How often `author` and `published` agree with the labels of the public set `pages`.

The domains are split in two by a hash. Look only at the half "tuning" when changing the rules, so
that the half "held out" says how they do on unseen sites. With --errors, it lists the pages of the
tuning half that disagree.
"""

import hashlib
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from urllib.parse import urlsplit

import harness  # noqa: F401

import labelled_pages
from fleet import BIN


def half_of(url):
    domain = ".".join((urlsplit(url).hostname or "").split(".")[-2:])
    return "held out" if hashlib.sha256(domain.encode()).digest()[0] % 2 else "tuning"


def metadata_of(html):
    done = subprocess.run(
        [BIN / "trawl", "parse", "-", "--url", "http://page.test/", "--keep", "metadata",
         "--content-type", "text/html; charset=utf-8"],
        input=html.encode(errors="replace"), capture_output=True, check=True)
    return json.loads(done.stdout)["metadata"]


def words_of(names):
    return set(re.findall(r"\w+", names.lower())) - {"and"}


def verdict_of(key, found, label):
    if not label:
        return "unlabelled" if found else "null"
    if not found:
        return "missed"
    agrees = words_of(found) == words_of(label) if key == "author" else found.startswith(label[:10])
    return "right" if agrees else "wrong"


def main():
    counts = defaultdict(Counter)
    for page in labelled_pages.pages():
        half, metadata = half_of(page["url"]), metadata_of(page["html"])
        for key, label in ("author", page["author"]), ("published", page["publish_date"]):
            verdict = verdict_of(key, metadata[key], label)
            counts[half, key][verdict] += 1
            if "--errors" in sys.argv and half == "tuning" and verdict not in ("right", "null"):
                print(f"{page['id']} {key}: {metadata[key]!r}, labelled {label!r}")
    print("| Half | Key | Labelled pages | Right | Wrong | Null | Other pages | Null there |")
    print("|---" * 8 + "|")
    for (half, key), count in sorted(counts.items()):
        labelled = count["right"] + count["wrong"] + count["missed"]
        others = count["null"] + count["unlabelled"]
        shares = [f"{count[verdict] / labelled:.1%}" for verdict in ("right", "wrong", "missed")]
        print(f"| {half} | `{key}` | {labelled} | {' | '.join(shares)} | {others} "
              f"| {count['null'] / others:.1%} |")


if __name__ == "__main__":
    main()
