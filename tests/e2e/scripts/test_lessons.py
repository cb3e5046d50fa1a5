"""What the scripts learn of a parameter, from pages that come in a set order."""

import hashlib

import pytest

from scripts import Crawl, words

SITE = "10.0.0.1"


def mark(text):
    return hashlib.sha1(text.encode()).hexdigest()[:8]


def study(target, text):
    return words("study", site=SITE, origin="h", target=target, strong=mark("line " + text),
                 digests=mark(text) + mark("gist " + text) + mark("core " + text) + mark(target))


@pytest.mark.parametrize("are_expired", [False, True])
def test_only_things_with_a_text_of_their_own_show_that_a_parameter_is_idle(scripts, are_expired):
    crawl = Crawl(scripts)
    parser = crawl.join("parse")
    for offer in range(10):
        text = "This offer has expired" if are_expired else f"Offer {offer}"
        crawl.claim(parser, "parse", *(study(f"/offers/{offer}?view={view}", text)
                                       for view in ("plain", "photos", "terms", "reviews")))
    assert ("trap x" in str(scripts.dump())) != are_expired
