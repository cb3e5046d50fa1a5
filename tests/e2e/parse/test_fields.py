"""A site becomes a table with no code written."""

import json
from pathlib import Path

import pytest

from fleet import json_lines, trawl
from outcomes import by_target, not_taken, rows
from sites import answer, page


def product(name, price):
    return answer(f'<h1>\n {name} </h1><p>Now <b class="big price">{price}</b>'
                  '<img src=logo.png><img class=main src="../i/main.png"><a href=/about>About</a>')


def listing(*items, then=""):
    return answer("<h1>Lamps</h1><a href=/about>About</a><table>" + "".join(
        f'<tr data-sku=0{n}><td><a href=/p/{n}>{name}</a>' for n, name in items)
        + f"</table>{then}")


@pytest.fixture
def shop(serve):
    return serve({
        "/": listing((1, "Lamp"), (2, "Desk"), then="<a class=next href=/?page=2>More</a>"),
        "/?page=2": listing((3, "Café")),
        "/p/1": product('Lamp, "red"', "$19.90"),
        "/p/2": product("=SUM(A1)", "-5.50"),
        "/p/3": product("Café", "@7"),
        "/about": page("About"),
    })


def test_one_command_turns_a_shop_into_a_spreadsheet(shop):
    done = trawl("crawl", shop.url(""), "--field", "name=h1", "--field", "price=.price",
                 "--field", "image=img.main@src", "-o", "products.csv")
    table = by_target(rows(Path("products.csv").read_text()))
    image = shop.url("/i/main.png")
    assert [list(table[target].values())[1:4] for target in ("/p/1", "/p/2", "/p/3", "/about")] == [
        ['Lamp, "red"', "$19.90", image], ["'=SUM(A1)", "-5.50", image], ["Café", "'@7", image],
        ["", "", ""]]
    assert "image 3 of 6, name 1 of 6, price 3 of 6" in done.stderr


def test_rules_give_items_as_rows_and_choose_the_links(crawl, shop):
    Path("crawl.yaml").write_text(r"""
rules:
  - url: '/(\?page=\d+)?$'
    items:
      select: 'table > tbody > tr'
      fields: {sku: '@data-sku', name: 'a::text'}
    follow: ['a.next', 'tr:first-child']
  - url: '/p/'
    fields:
      price: {select: 'xpath://b', regex: '[\d.]+'}
      images: {select: 'img@src', all: true}
    follow: []
""")
    done = crawl(shop.url(), "--file", "crawl.yaml", "-o", "out.csv", "--columns", "sku,name,price")
    assert sorted(tuple(row.values()) for row in rows(Path("out.csv").read_text())) == [
        ("", "", "19.90"), ("", "", "7"), ("01", "Lamp", ""), ("02", "Desk", ""),
        ("03", "Café", "")]
    assert by_target(done.records)["/p/1"]["fields"]["images"] == [
        shop.url("/p/logo.png"), shop.url("/i/main.png")]
    assert not_taken(done) == {"selector": 5}


def test_json_paths_give_fields_items_and_links(crawl, serve):
    site = serve({
        "/api": answer('{"total": 2, "hits": [{"n": 1.50}], "next": "?p=2"}', type="text/json"),
        "/api?p=2": answer('{"total": 2, "hits": [{"n": -2}], "next": null}',
                           type="application/vnd.api+json"),
    })
    Path("crawl.yaml").write_text("field: ['total=json:total']\nrules:\n- follow: 'json:next'\n"
                                  "  items: {select: 'json:hits', fields: {n: 'json:n'}}\n")
    crawl(site.url("/api"), "--file", "crawl.yaml", "-o", "out.csv")
    assert [(row["total"], row["n"]) for row in rows(Path("out.csv").read_text())] == [
        ("2", "1.50"), ("2", "-2")]


def test_a_selected_link_is_taken_though_it_is_marked_nofollow(crawl, serve):
    site = serve({"/rel": answer("<a href=/no1 rel=nofollow>1</a><a href=/ok>2</a>"),
                  "/meta": answer("<meta name=robots content=nofollow><p>/no2</p>"),
                  "/api": answer('{"next": "/no3"}', headers={"X-Robots-Tag": "nofollow"},
                                 type="application/json")})
    Path("crawl.yaml").write_text("rules:\n- follow: [a, 'p::text', 'json:next']\n")
    assert not_taken(crawl(*map(site.url, site.pages), "--file", "crawl.yaml")) == {}
    assert sorted(site.targets()) == ["/api", "/meta", "/no1", "/no2", "/no3", "/ok", "/rel"]


def test_a_bad_selector_is_refused_with_its_position_before_any_request(fleet, shop):
    for said in [trawl("crawl", shop.url(), "--field", "a=h1 >> b", code=2).stderr,
                 trawl("get", shop.url(), "--field", "a=h1 >> b", code=2).stderr,
                 fleet.trawl("config", "field=a=h1 >> b", code=2).stderr]:
        assert "character 5" in said
    assert shop.requests == []


def test_get_and_parse_try_selectors_at_once(shop):
    flags = ["--field", "price=.price", "--field", "all[]=img::attr(class)", "--field", "no=h2"]
    Path("saved").write_bytes(shop.pages["/p/1"].partition(b"\r\n\r\n")[2])
    for done in (trawl("get", shop.url("/p/1"), *flags),
                 trawl("parse", "saved", "--url", shop.url("/p/1"), *flags)):
        assert json.loads(done.stdout)["fields"] == {"price": "$19.90", "all": ["main"], "no": None}


def test_reparse_runs_new_fields_over_compressed_bodies_with_no_request(crawl, shop):
    shop.pages["/about"] = answer(b"<meta charset=latin1><h1>\xe9</h1><a href=?q=\xe9></a>"
                                  + b"<p>filler" * 200000)
    before = by_target(crawl(shop.url(), "--keep", "body,links").records)
    assert sum(file.stat().st_size for file in Path("crawl").glob("pages.db*")) < 300000
    asked = len(shop.requests)
    trawl("reparse", "--dir", "crawl", "--field", "name=h1", "-o", "again.jsonl")
    after = by_target(json_lines(Path("again.jsonl").read_text()))
    assert [after[target]["fields"] for target in ("/about", "/p/3")] == [
        {"name": "é"}, {"name": "Café"}]
    for target, record in before.items():
        assert {key: after[target][key] for key in record} == record
    assert len(shop.requests) == asked
