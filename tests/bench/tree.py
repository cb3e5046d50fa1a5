"""How often a field has the same values in Trawl's tree as in Chromium's, on all of the public
test set `pages`."""

import sys
import tempfile
from collections import Counter
from contextlib import closing

import harness  # noqa: F401 (puts tests/support on the path)

import labelled_pages
import trees

if not labelled_pages.PAGES.exists():
    sys.exit("TRAWL_CONFORMANCE_DIR lacks the public test set pages")

count = Counter()
with tempfile.TemporaryDirectory() as profile, closing(trees.Chromium(profile)) as chromium:
    for number, html in trees.pages():
        compared = trees.compare(chromium, html)
        differing = [selector for selector, (ours, theirs) in compared.items() if ours != theirs]
        count.update(pages=1, same_pages=not differing, fields=len(compared),
                     same_fields=len(compared) - len(differing),
                     same_first=sum(ours[:1] == theirs[:1] for ours, theirs in compared.values()))
        if differing:
            print(f"page {number} differs in: {', '.join(differing)}", flush=True)

print(f"{len(trees.SELECTORS)} selectors; a field counts if it finds something in either tree")
print(f"pages with all fields the same:   {count['same_pages']} of {count['pages']}")
print(f"fields with all values the same:  {count['same_fields']} of {count['fields']}")
print(f"fields with the same first value: {count['same_first']} of {count['fields']}")
