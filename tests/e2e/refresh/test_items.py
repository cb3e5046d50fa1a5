"""Items with a `key`: exported once, and new, changed or gone by themselves."""

import contextlib
import random
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from fleet import json_lines, trawl
from outcomes import rows
from scenarios.catalogue import RULES, Catalogue, write_rules
from sites import answer, in_turn, redirect


def table(store, *args):
    return rows(trawl("export", "--store", store, "--format", "csv", *args).stdout)


def changes(store):
    return sorted((row["sku"], row["change"], row["price"], row["previous.price"])
                  for row in table(store, "--changed"))


def select(store, sql):
    if store.startswith("postgres"):
        text = subprocess.check_output(["psql", "-Atc", sql, store], text=True)
        return [tuple(line.split("|")) for line in text.splitlines()]
    with contextlib.closing(sqlite3.connect(store)) as db:
        return [tuple("" if cell is None else str(cell) for cell in row) for row in db.execute(sql)]


@pytest.fixture
def listed(stored, serve):
    """A fleet that has crawled 95 items, with its `shop`, its `site` and a way to go `again`."""
    stored.shop = Catalogue(95)
    stored.site = serve({"*": stored.shop})
    stored.config(*write_rules(), retries=0)
    stored.start_all(updaters=2)
    stored.run(stored.site.url("/list"))

    def again(*args):
        stored.trawl("recrawl", *args)
        stored.wait()
        return changes(stored.store)

    stored.again = again
    return stored


@pytest.mark.slow
def test_one_changed_price_and_one_item_that_goes_are_two_rows(listed):
    assert sorted(row["sku"] for row in table(listed.store)) == sorted(listed.shop.prices)
    assert sum(len(record.get("items", [])) for record in listed.records()) == 95
    listed.shop.prices["s50"] = "7.50"
    del listed.shop.prices["s3"]
    assert listed.again() == [("s3", "gone", "", "1003.90"), ("s50", "changed", "7.50", "1050.90")]
    assert select(listed.store, 'SELECT round, key, field, "old", "new" FROM changes'
                                " ORDER BY key, field") == [
        ("2", "s3", "name", "Item s3", ""), ("2", "s3", "price", "1003.90", ""),
        ("2", "s3", "sku", "s3", ""), ("2", "s50", "price", "1050.90", "7.50")]
    assert select(listed.store, "SELECT change, count(*) FROM items GROUP BY 1 ORDER BY 1") == [
        ("changed", "1"), ("gone", "1"), ("unchanged", "93")]
    lines = json_lines(trawl("export", "--store", listed.store, "--changed").stdout)
    assert {line["previous"]["price"]: line["items"] for line in lines} == {
        1003.9: [{"sku": "s3"}], 1050.9: [{"sku": "s50", "name": "Item s50", "price": 7.5}]}
    assert len(table(listed.store)) == 94 and listed.again() == []


@pytest.mark.slow
def test_an_item_is_not_gone_while_a_page_that_could_list_it_is_unseen(listed):
    del listed.shop.prices["s3"]
    listed.site.pages["/list?p=7"] = answer(status=500)
    assert listed.again() == [] and len({row["sku"] for row in table(listed.store)} - {""}) == 95
    del listed.site.pages["/list?p=7"]
    assert listed.again("--include", "p=2") == []
    assert listed.again() == [("s3", "gone", "", "1003.90")]

    del listed.shop.prices["s4"]
    listed.site.pages["/list?p=7"] = answer(status=500)
    assert listed.again() == []
    del listed.site.pages["/list?p=7"]
    listed.trawl("retry")
    listed.wait()
    assert changes(listed.store) == [("s4", "gone", "", "1004.90")]


@pytest.mark.slow
@pytest.mark.parametrize("broken", [answer("<title>Closed</title>"), answer(status=451),
                                    answer("{}", type="application/json")])
def test_a_listing_that_turns_into_something_else_makes_nothing_gone_for_a_round(crawl, serve,
                                                                                 broken):
    site = serve({"*": Catalogue(45)})
    crawl(site.url("/list"), *write_rules())
    site.pages["/list?p=3"] = broken
    assert "10 unlisted" in trawl("recrawl", "--dir", "crawl").stderr
    assert changes("crawl/pages.db") == []
    assert "10 gone" in trawl("recrawl", "--dir", "crawl").stderr


def test_a_listing_that_fails_behind_a_seeds_redirect_makes_nothing_gone(crawl, serve):
    site = serve({"*": Catalogue(20), "/go": redirect("/list?p=2")})
    Path("seeds.csv").write_text(f"url,part\n{site.url('/list')},A\n{site.url('/go')},B\n")
    crawl("-i", "seeds.csv", *write_rules(), "--follow", "off", "--retries", "0")
    site.pages.update({"/list": Catalogue(9), "/list?p=2": answer(status=500)})
    assert "1 unlisted" in trawl("recrawl", "--dir", "crawl").stderr
    assert changes("crawl/pages.db") == []


def test_one_stray_404_of_a_listing_makes_nothing_gone(crawl, serve):
    shop = Catalogue(45)
    site = serve({"*": shop, "/list?p=3": in_turn(shop, None, shop)})
    crawl(site.url("/list"), *write_rules())
    assert "items           45 unchanged" in trawl("recrawl", "--dir", "crawl").stderr


@pytest.mark.slow
def test_random_rounds_name_exactly_the_items_that_differ(listed):
    """An updater is killed in each round."""
    chance = random.Random(5)
    listed.config(worker_timeout="2s")
    for number in range(6):
        before = {sku: price.replace(",", "") for sku, price in listed.shop.prices.items()}
        now = {sku: price if chance.random() > 0.1 else f"{number}.00"
               for sku, price in before.items() if chance.random() > 0.1}
        now |= {f"s{chance.randrange(130)}": "5.25" for _ in range(chance.randrange(25))}
        listed.shop.prices = dict(chance.sample(list(now.items()), len(now)))
        listed.trawl("recrawl")
        time.sleep(chance.random() / 5)
        listed.daemons[-1].kill()
        listed.start("updater")
        listed.wait()
        assert changes(listed.store) == sorted(
            (sku, "new" if sku not in before else "changed" if sku in now else "gone",
             now.get(sku, ""), before.get(sku, ""))
            for sku in before.keys() | now.keys() if before.get(sku) != now.get(sku))
        assert {row["sku"]: row["price"] for row in table(listed.store) if row["sku"]} == now


def test_an_item_without_its_key_is_counted_and_stays_with_its_page(crawl, serve):
    shop = Catalogue(12)
    shop.prices[""] = "3.00"
    shop.prices["s1"] = "ask us"
    done = crawl(serve({"*": shop}).url("/list"), *write_rules(), "-o", "all.csv")
    assert "missing keys    1 sku" in done.stderr and "items           12 new" in done.stderr
    assert "such as price: $ask us" in done.stderr
    assert [row["price"] for row in rows(Path("all.csv").read_text()) if not row["sku"]] == ["3.00"]


def test_reparse_gives_items_their_key_and_their_type_and_that_is_no_change(crawl, serve):
    plain = RULES.replace("      key: sku\n", "").replace(", type: price", "")
    crawl(serve({"*": Catalogue(25)}).url("/list"), *write_rules(plain), "--keep", "body")
    assert len(table("crawl/pages.db")) == 35
    trawl("reparse", "--dir", "crawl", *write_rules(RULES.replace(", type: price", "")))
    assert len(table("crawl/pages.db")) == 25
    trawl("recrawl", "--dir", "crawl", *write_rules())
    assert changes("crawl/pages.db") == [] and table("crawl/pages.db")[0]["price"] == "1000.90"
