"""Every row of a table comes back with its own `meta`, though rows share a page."""

from pathlib import Path

import pytest

from fleet import json_lines, trawl
from sites import page, redirect

ROWS = [("/lamp", "1"), ("/lamp", "2"), ("/desk#red", "3"), ("/desk#blue", "4"), ("/desk", "5"),
        ("/chair", "6")]


@pytest.fixture
def shop(serve):
    site = serve({"/lamp": page("Lamp"), "/desk": page("Desk"), "/chair": page("Chair")})
    Path("rows.csv").write_text("url,sku\n" + "".join(f"{site.url(t)},{sku}\n" for t, sku in ROWS))
    return site


def by_sku(records, *keys):
    return sorted((r["meta"]["sku"], *(r[key] for key in keys)) for r in records)


def expected(lamp, lamp_change, change, round):
    titles = [lamp, lamp, "Desk", "Desk", "Desk", "Chair"]
    return [(sku, title, lamp_change if title == lamp else change, round)
            for (_, sku), title in zip(ROWS, titles)]


@pytest.mark.parametrize("listed", [[], ["-i", "rows.csv"]])
def test_rows_of_one_page_come_back_in_each_round_of_a_folder(crawl, shop, listed):
    keys = ("title", "change", "round")
    assert by_sku(crawl("-i", "rows.csv").records, *keys) == expected("Lamp", "new", "new", 1)
    shop.pages["/lamp"] = page("Dim")
    trawl("recrawl", "--dir", "crawl", "-o", "out.jsonl", *listed)
    assert by_sku(json_lines(Path("out.jsonl").read_text()), *keys) == expected(
        "Dim", "changed", "unchanged", 2)
    # If the new title comes last it may be a block page's, so a good page is asked for once more.
    asked = shop.targets()
    assert sorted(asked[:6]) == sorted(["/chair", "/desk", "/lamp"] * 2)
    assert asked[6:] in ([], ["/chair"], ["/desk"])


@pytest.mark.slow
def test_rows_of_one_page_come_back_in_a_fleets_store_and_results_list(stored, shop):
    stored.config(results_list="trawl:results")
    stored.start_all()
    for step in (["push", "-i", "rows.csv"], ["wait"], ["recrawl"], ["wait"]):
        stored.trawl(*step)
    first, second = expected("Lamp", "new", "new", 1), expected("Lamp", "unchanged", "unchanged", 2)
    keys = ("title", "change", "round")
    assert by_sku(stored.records(), *keys) == second
    assert by_sku(stored.results("trawl:results"), *keys) == sorted(first + second)
    assert len(shop.got()) == 6


def test_rows_of_one_page_follow_its_redirect_and_share_its_failure(crawl, shop):
    shop.pages.update({"/lamp": redirect("/new"), "/new": page("New"), "/robots.txt": None})
    del shop.pages["/desk"]
    crawl("-i", "rows.csv")
    trawl("recrawl", "--dir", "crawl")
    records = json_lines(trawl("export", "--dir", "crawl").stdout)
    assert by_sku(records, "status", "round") == [
        ("1", 200, 2), ("1", 302, 2), ("2", 200, 2), ("2", 302, 2), ("3", 404, 2), ("4", 404, 2),
        ("5", 404, 2), ("6", 200, 2)]


def test_a_later_table_replaces_the_rows_of_a_page(crawl, shop):
    crawl("-i", "rows.csv")
    Path("rows.csv").write_text(f"url,sku\n{shop.url('/lamp')},2\n{shop.url('/lamp')},7\n")
    trawl("recrawl", "--dir", "crawl", "-i", "rows.csv")
    records = json_lines(trawl("export", "--dir", "crawl").stdout)
    assert by_sku([r for r in records if r["url"].endswith("/lamp")], "round") == [
        ("2", 2), ("7", 2)]


def test_a_table_that_drops_a_row_of_a_page_leaves_no_stale_copy(stored, shop):
    stored.start_all()
    stored.trawl("push", "-i", "rows.csv")
    stored.wait()
    stored.ask({"url": shop.url("/desk")})
    Path("rows.csv").write_text(f"url,sku\n{shop.url('/lamp')},2\n")
    stored.wait()
    stored.trawl("recrawl", "-i", "rows.csv")
    stored.wait()
    assert by_sku(stored.records(), "round") == [("2", 2), ("3", 1), ("4", 1), ("5", 1), ("6", 1)]


def test_rows_that_are_redirected_to_a_page_do_not_replace_that_pages_rows(crawl, shop):
    shop.pages["/lamp"] = redirect("/desk")
    records = crawl("-i", "rows.csv").records
    assert by_sku([r for r in records if r["url"].endswith("/desk")]) == [(n,) for n in "12345"]
