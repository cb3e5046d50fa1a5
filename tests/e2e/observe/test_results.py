"""The table of results: its routes, and the dashboard that shows them."""

import contextlib
import sqlite3
from urllib.parse import urlencode

import pytest

from bridges import Bridge
from fleet import eventually
from scenarios.catalogue import Catalogue, write_rules
from scenarios.shop import Shop
from sites import answer, hang_up, page

TITLES = "#results [data-action=open]"
MARKUP = "<img src=x id=planted> & <b>bold</b>"


def find(bridge, **query):
    """Every row that matches, however many requests that takes."""
    rows, before = [], ""
    while before is not None:
        got = bridge.get("/results?" + urlencode({**query, "before": before})).json
        assert len(got["rows"]) <= 50
        rows, before = rows + got["rows"], got["next"]
    return rows


@pytest.mark.slow
def test_results_are_paged_searched_and_opened_and_show_what_changed(everywhere, serve, browser):
    fleet, shop = everywhere, Shop(60)
    site = serve({"*": shop})
    fleet.config(field="price=.price", keep="text")
    fleet.start_all()
    browser.open(Bridge(fleet, "--store", fleet.store).url)
    browser.shows("#results", "No row matches.")
    fleet.run(site.url())
    eventually(lambda: len(browser.each(TITLES)) == 50)
    browser.submit("search", "")
    browser.press("#older")
    eventually(lambda: len(browser.each(TITLES)) == 11)
    last = browser.each(TITLES)
    browser.press("#newer")
    eventually(lambda: sorted(browser.each(TITLES) + last)
               == sorted(["Shop", *(f"Item {n}" for n in range(60))]))

    browser.type("search", "iTEM 42")
    eventually(lambda: browser.each(TITLES) == ["Item 42"])
    assert browser.each("#results [data-label=price]") == ["10"]
    browser.submit("search", site.url("/p/4"))
    eventually(lambda: browser.each(TITLES)[:1] == ["Item 4"] and len(browser.each(TITLES)) == 11)

    shop.prices[7] = "19.90"
    fleet.trawl("recrawl")
    fleet.wait()
    browser.submit("search", "")
    browser.choose("show", "changed")
    eventually(lambda: browser.each(TITLES) == ["Item 7"])
    assert browser.each("#results [data-label=price]") == ["10 19.90"]
    browser.press(TITLES)
    browser.shows("#page", "In round 2: changed")
    assert browser.each("#page td") == ["price", "10", "19.90"]
    assert "Item 7" in browser.text("#page pre")


@pytest.mark.slow
def test_a_pages_title_fields_and_text_stay_text(fleet, serve, browser):
    escaped = MARKUP.replace("&", "&amp;").replace("<", "&lt;")
    site = serve({"/": answer(f"<title>{escaped}</title><p>{escaped}</p>",
                              headers={"Set-Cookie": "session=hunter2"})})
    fleet.config(field="said=p", keep="text,markdown,body,headers")
    fleet.start_all()
    fleet.run(site.url())
    bridge = Bridge(fleet, "--store", fleet.store)
    browser.open(bridge.url)
    browser.press(TITLES)
    browser.shows("#page pre", MARKUP)
    assert browser.each(f"{TITLES}, #results [data-label], #page h2") == [MARKUP] * 3
    assert browser.run("return document.querySelector('#planted, #page b, #results b')") is None
    assert "hunter2" not in bridge.get("/result?row=1").text


@pytest.mark.slow
def test_a_token_that_the_server_makes_guards_what_pages_contain(fleet, serve, browser):
    fleet.start_all()
    fleet.run(serve({"/": page("Members only")}).url())
    bridge = Bridge(fleet, "--store", fleet.store, "--make-token")
    for path in "/results", "/result?row=1", "/deferred":
        assert bridge.get(path).fault == (401, "unauthorized")
    assert bridge.get("/status").status == bridge.get("/why?subject=a.test").status == 200
    browser.open(bridge.url)
    browser.shows("#paging", "open the URL that Trawl printed")
    browser.open(bridge.url_with_token())
    browser.shows("#results", "Members only")


@pytest.mark.slow
def test_a_listing_shows_its_items_and_those_that_changed(stored, serve, browser):
    fleet, stock = stored, Catalogue(5)
    site = serve({"*": stock})
    fleet.config(*write_rules())
    fleet.start_all()
    fleet.run({"url": site.url("/list"), "follow": False})
    stock.prices["s2"] = "5.50"
    del stock.prices["s3"]
    fleet.trawl("recrawl")
    fleet.wait()
    browser.open(Bridge(fleet, "--store", fleet.store).url)
    browser.press(TITLES)
    browser.shows("#page", "Items (4)")
    assert "price: 1002.9" in browser.text("#page") and "→ 5.5" in browser.text("#page")


@pytest.mark.slow
def test_a_search_takes_its_text_literally_and_each_kind_of_row_is_found(stored, serve):
    fleet = stored
    site = serve({"/a": answer("<title>50% off_now!</title><b>Café</b><p>A hidden word."),
                  "/b": answer("<title>500 offers, it's \\ true</title><b>" + "é" * 300),
                  "/c": page("Bare"), "/d": page("Bare"), "/rude": hang_up})
    fleet.config(field="name=b", keep="text")
    fleet.start_all()
    fleet.run(*map(site.url, [*site.pages, "/absent"]))
    bridge = Bridge(fleet, "--store", fleet.store)
    for query, targets in [
        ({"search": "0%"}, ["/a"]), ({"search": "f_"}, ["/a"]), ({"search": "!"}, ["/a"]),
        ({"search": "it's \\"}, ["/b"]), ({"search": "CAFé"}, ["/a"]), ({"search": "hidden"}, []),
        ({"search": "hidden", "in": "text"}, ["/a"]), ({"show": "failed"}, ["/absent", "/rude"]),
        ({"show": "lacking", "search": "bare"}, ["/c", "/d"]), ({"show": "rendered"}, []),
        ({"show": "lacking", "search": "off"}, []),
    ]:
        assert sorted(row["url"] for row in find(bridge, **query)) == [*map(site.url, targets)]
    assert [row["url"] for row in find(bridge, show="duplicates")] == [
        record["url"] for record in reversed(fleet.records()) if record["duplicate_of"]]
    assert find(bridge, search="offers")[0]["fields"] == [["name", "é" * 100 + "…"]]
    for path in ("/results?show=odd", "/results?before=x", "/results?before=-1", "/results?in=x",
                 "/results?search=%FF", "/result", "/result?row=1%20OR%201"):
        assert bridge.get(path).fault == (400, "invalid_request")
    assert bridge.get("/result?row=999999").fault == (404, "not_found")


@pytest.mark.slow
def test_a_search_goes_through_a_large_store_with_gaps_and_misses_no_row(stored, request):
    fleet = stored
    fleet.start_all()
    sql = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)"
           " INSERT INTO pages (seq, url, row_key, round, title) SELECT i + i / 11000 * 900000000,"
           " 'http://a.test/' || i, 0, 1, CASE WHEN i % 100 < 2 THEN 'rare' END FROM n")
    if fleet.store.startswith("postgresql"):
        request.getfixturevalue("postgres").sql(sql, fleet.store)
    else:
        with contextlib.closing(sqlite3.connect(fleet.store)) as store:
            store.executescript(sql)
    bridge = Bridge(fleet, "--store", fleet.store)
    for query in {}, {"in": "text"}:
        assert [row["url"] for row in find(bridge, search="rare", **query)] == [
            f"http://a.test/{i}" for i in range(12000, 0, -1) if i % 100 < 2]
    assert bridge.get("/results?search=http://a.test/7").json["exact"][0]["row"] == 7
