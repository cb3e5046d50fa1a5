"""Typed fields, JSON-LD, paging through an API, and workbooks."""

import json
import zipfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import openpyxl
import pytest

from fleet import trawl
from sites import answer


def fields(html, *specs, types=()):
    Path("p.html").write_text(html)
    flags = [f"--field={spec}" for spec in specs] + [f"--field-type={spec}" for spec in types]
    line = trawl("parse", "p.html", "--url", "http://a.test/", *flags).stdout
    return json.loads(line, parse_float=str)["fields"]


def test_types_follow_the_pages_language_and_what_it_states_for_programs():
    body = ("<b><del>2.000 €</del> 1.014 €</b><i>19<sup>99</sup> €</i><u>4. März 2025</u>"
            "<time datetime=2025-01-04>heute</time><meta itemprop=price content=1.500>")
    specs = ["p=b", "c=b", "s=i", "d=u", "t=time", "m=meta"]
    types = ["p=price", "c=currency", "s=price", "d=date", "t=date", "m=price"]
    assert fields("<html lang=de>" + body, *specs, types=types) == {
        "p": 1014, "c": "EUR", "s": "19.99", "d": "2025-03-04", "t": "2025-01-04", "m": "1.500"}
    assert fields(body, "p=b", types=["p=price"]) == {"p": None}


def test_jsonld_is_found_by_type_through_graphs_and_arrays():
    graph = {"@graph": [{"@type": "WebSite", "name": "Shop"},
                        {"@type": ["Thing", "https://schema.org/Product"], "name": "Lamp",
                         "isRelatedTo": {"@type": "Product", "name": "Other"},
                         "offers": [{"@type": "Offer", "price": "19.90"}, {"price": 25}]}]}
    html = "".join(f"<script type=application/ld+json>{text}</script>"
                   for text in ("{broken", json.dumps([graph])))
    assert fields(html, "name=jsonld:Product.name", "all[]=jsonld:Product.offers.price",
                  "price=jsonld:Offer.price", "none=jsonld:Recipe.name", types=["price=price"]) == {
        "name": "Lamp", "all": ["19.90", 25], "price": "19.90", "none": None}


def test_a_selector_that_was_pasted_with_no_break_spaces_works():
    assert fields("<ul><li>a\u00a0b</ul>", "a=ul\u00a0li", "b=ul\u00a0> :contains('a\u00a0b')") == {
        "a": "a\u00a0b", "b": "a\u00a0b"}


def test_xpath_leaves_a_tbody_that_is_there_and_literals_alone():
    html = "<table><tbody><tr><td><a href=/x/y>1</a></table>"
    assert fields(html, "a=xpath:not(//table/tbody/tr)",
                  "b=xpath://a[contains(@href,'/x/tbody/y')]") == {"a": False, "b": None}
    assert fields("<table><tr><td>1</table>", "a=xpath://table/tbody/tr/td") == {"a": "1"}


@pytest.mark.parametrize("last", [None, "", "a+b/ 4=", "absent"])
def test_a_cursor_ends_when_it_is_empty_or_repeats(crawl, serve, last):
    def api(request):
        query = parse_qs(urlsplit(request.target).query)
        assert query["limit"] == ["2"]
        n = int(query.get("cursor", ["a+b/ 0="])[0][5:-1])
        cursor = f"a+b/ {n + 1}=" if n < 4 else last
        return answer(json.dumps({"data": [{"id": n}]} | ({} if cursor == "absent" else
                                                          {"next_cursor": cursor})),
                      type="application/json")

    site = serve({"*": api, "/robots.txt": None})
    Path("c.yaml").write_text("rules:\n- items: {select: 'json:data', fields: {id: 'json:id'}}\n"
                              "  next: {param: cursor, from: 'json:next_cursor'}\n")
    done = crawl(site.url("/api?limit=2"), "--file", "c.yaml", "--follow", "off")
    assert [record["items"] for record in done.records] == [[{"id": n}] for n in range(5)]


def test_counting_ends_at_a_page_that_repeats_the_last(crawl, serve):
    site = serve({"*": lambda request: answer(
        json.dumps([min(int(request.target.partition("=")[2] or 1), 150)]),
        type="application/json"), "/robots.txt": None})
    Path("c.yaml").write_text("rules:\n- {next: {param: page}, fields: {n: 'json:[0]'}}\n")
    assert len(crawl(site.url("/api"), "--file", "c.yaml").records) == 151


def test_a_workbook_has_numbers_as_numbers_and_text_as_text(crawl, serve):
    values = ["=1+1", "007", "<r>x</r>", "_x0041_", "é\U0001F600", 1014.9, 12345678901234567890,
              True]
    site = serve({"/": answer(json.dumps([{"v": value} for value in values]),
                              type="application/json")})
    Path("c.yaml").write_text("rules:\n- items: {select: 'json:[*]', fields: {v: 'json:v'}}\n")
    crawl(site.url(), "--file", "c.yaml", "-o", "out.xlsx", "--columns", "v")
    cells = [row[0] for row in openpyxl.load_workbook("out.xlsx").active.rows][1:]
    assert [cell.data_type for cell in cells] == list("sssssnsb")
    assert [cell.value for cell in cells if "_x" not in str(cell.value)] == [
        "=1+1", "007", "<r>x</r>", "é\U0001F600", 1014.9, "12345678901234567890", True]
    assert b"_x005F_x0041_" in zipfile.ZipFile("out.xlsx").read("xl/worksheets/sheet1.xml")
    assert sorted(path.name for path in Path().iterdir()) == ["c.yaml", "crawl", "out.xlsx"]
