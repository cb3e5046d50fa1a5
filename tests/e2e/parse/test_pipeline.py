"""A crawl, `get`, `parse` and `reparse` make the same record of a page."""

import json
from pathlib import Path

import pytest

from fleet import by_url, json_lines, trawl
from scenarios.shop import Shop
from sites import answer

HTML = "<title>Lamp</title><h1>Lamp</h1><b class=price>12</b><p>Brass. <a href=/b>More</a>"
SAME = ("outcome", "error", "error_detail", "status", "title", "fields", "links", "text")


def export():
    return by_url(json_lines(trawl("export", "--dir", "crawl").stdout))


@pytest.mark.slow
@pytest.mark.parametrize("selector, error", [(".price", None), (".cost", "missing_field")])
def test_all_four_apply_require(crawl, serve, selector, error):
    site = serve({"/": answer(HTML)})
    Path("page.html").write_text(HTML)
    settings = ("--field", f"price={selector}", "--field", "name=h1", "--require", "price",
                "--keep", "body,links,text")
    crawled = crawl(site.url(), "--max-depth", "0", *settings, code=None).records[0]
    got = json.loads(trawl("get", site.url(), *settings, code=1 if error else 0).stdout)
    parsed = json.loads(trawl("parse", "page.html", "--url", site.url(), *settings).stdout)
    crawl(site.url(), "--fresh", "--max-depth", "0", "--keep", "body")
    trawl("reparse", "--dir", "crawl", *settings)
    assert crawled["error"] == error
    for record in (got, parsed, export()[site.url()]):
        assert {key: record[key] for key in SAME} == {key: crawled[key] for key in SAME}


def crawl_shop(crawl, serve, selector):
    shop = Shop(3)
    site = serve({"*": shop})
    urls = [site.url(f"/p/{n}") for n in range(3)]
    crawl(*urls, "--field", f"price={selector}", "--require", "price", "--keep", "body", code=None)
    return shop, site, urls


def reparse(selector):
    return trawl("reparse", "--dir", "crawl", "--field", f"price={selector}")


def outcomes(urls):
    records = export()
    return [(records[url]["error"], records[url]["change"], records[url]["fields"]["price"])
            for url in urls]


def test_reparse_mends_the_rows_of_a_wrong_selector(crawl, serve):
    shop, site, urls = crawl_shop(crawl, serve, ".cost")
    assert outcomes(urls) == [("missing_field", None, None)] * 3
    assert "Rows mended: 3. Rows that are failed: 0." in reparse(".price").stderr
    assert outcomes(urls) == [(None, "new", "10")] * 3
    assert {(r["outcome"], r["error_detail"]) for r in export().values()} == {("fetched", None)}
    assert len(site.got()) == 3

    shop.prices[1] = "11"
    trawl("recrawl", "--dir", "crawl")
    assert outcomes(urls) == [(None, "unchanged", "10"), (None, "changed", "11"),
                              (None, "unchanged", "10")]
    assert export()[urls[1]]["previous"] == {"price": "10"}


def test_a_store_alone_is_mended_only_by_a_value_for_the_missing_field(crawl, serve):
    _, _, urls = crawl_shop(crawl, serve, ".cost")
    store = ("reparse", "--store", "crawl/pages.db")
    assert "Rows mended: 0" in trawl(*store, "--field", "price=.still-wrong").stderr
    assert "no field has that name" in trawl(*store, "--require", "prise", code=2).stderr
    assert "no page has the required fields" in crawl(*urls, code=1).stderr
    assert "Rows mended: 3" in trawl(*store, "--field", "price=.price").stderr
    assert "Nothing was fetched" in crawl(*urls).stderr


def test_a_reparse_with_a_wrong_selector_can_be_undone(crawl, serve):
    _, _, urls = crawl_shop(crawl, serve, ".price")
    before = export()
    assert "Rows mended: 0. Rows that are failed: 3." in reparse(".cost").stderr
    assert {error for error, _, _ in outcomes(urls)} == {"missing_field"}
    reparse(".price")
    assert export() == before
    trawl("recrawl", "--dir", "crawl")
    assert outcomes(urls) == [(None, "unchanged", "10")] * 3


def test_a_round_after_a_reparse_does_not_keep_its_values_on_a_304(crawl, serve):
    _, _, urls = crawl_shop(crawl, serve, ".price")
    trawl("reparse", "--store", "crawl/pages.db", "--field", "price=h1")
    trawl("recrawl", "--dir", "crawl")
    assert [price for _, _, price in outcomes(urls)] == ["10"] * 3


def test_the_body_of_an_earlier_round_does_not_mend_a_later_failure(crawl, serve):
    _, site, urls = crawl_shop(crawl, serve, ".price")
    site.pages["/p/0"] = answer("<h1>Please sign in</h1>")
    trawl("recrawl", "--dir", "crawl", code=None)
    reparse("b.price")
    assert [(error, price) for error, _, price in outcomes(urls)] == [
        ("missing_field", "10"), (None, "10"), (None, "10")]
