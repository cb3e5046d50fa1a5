"""What must not count as a change, or as fresh, from one round to the next."""

import itertools
import time
from pathlib import Path

import pytest

from fleet import json_lines, trawl
from outcomes import by_target
from scenarios.shop import Shop
from sites import answer, redirect


def changed():
    return json_lines(trawl("export", "--dir", "crawl", "--changed").stdout)


def test_tokens_in_links_do_not_change_a_pages_markdown(crawl, serve):
    visits, target = itertools.count(), ["/a?page=1"]

    def article(_):
        n = next(visits)
        return answer(f"<title>T</title><p>Read <a href='/terms;jsessionid=AB{n}'>the terms</a>, "
                      f"<a href='/cdn-cgi/l/email-protection#{n:x}f'>write</a>, or see "
                      f"<a href='/x?t=170000000{n}'>this</a> and <a href='{target[0]}'>that</a>.")

    crawl(serve({"/": article}).url(), "--keep", "markdown", "--follow", "off")
    for _ in range(2):
        trawl("recrawl", "--dir", "crawl")
        assert changed() == []
    target[0] = "/a?page=2"
    trawl("recrawl", "--dir", "crawl")
    assert len(changed()) == 1


@pytest.mark.slow
def test_age_counts_from_the_last_good_visit_and_304s_are_not_modified(crawl, serve):
    site = serve({"*": Shop(3)})
    crawl(site.url(), "--retries", "0", "--warc", "warc")
    time.sleep(3)
    site.pages["/p/1"] = answer(status=500)
    assert "2 not modified" in trawl("recrawl", "--dir", "crawl").stderr
    assert len(list(Path("warc").glob("*.warc.gz"))) == 2
    del site.pages["/p/1"]
    site.requests.clear()
    trawl("recrawl", "--dir", "crawl", "--older-than", "3s")
    assert site.targets() == ["/p/1"]


def test_the_target_of_a_seed_with_meta_is_asked_conditionally_and_retired(crawl, serve):
    site = serve({"*": Shop(3), "/go": redirect("/via"), "/via": redirect("/p/1")})
    Path("seeds.csv").write_text(f"url,sku\n{site.url('/go')},A\n")
    crawl("-i", "seeds.csv", "--field", "price=.price", "--follow", "off")
    trawl("recrawl", "--dir", "crawl")
    assert site.got("/p/1")[1].header("If-None-Match") == '"10"' and changed() == []
    site.pages["/go"] = redirect("/p/2")
    trawl("recrawl", "--dir", "crawl")
    rows = by_target(changed())
    assert {target: row["change"] for target, row in rows.items()} == {
        "/go": "changed", "/via": "gone", "/p/1": "gone", "/p/2": "new"}
    assert (rows["/p/1"]["fields"], rows["/p/1"]["previous"]) == (None, {"price": "10"})
