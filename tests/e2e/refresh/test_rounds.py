"""Fetching a stored crawl again, and what is said to have changed."""

import csv
import json
import signal
import sqlite3
from pathlib import Path

import pytest

from fleet import BIN, Daemon, by_url, eventually, json_lines, trawl
from scenarios.shop import Shop
from sites import Gate, answer, page, redirect

PRICE = "field=price=.price"


def changes(fleet):
    done = trawl("export", "--store", fleet.store, "--changed")
    return {r["url"].rpartition("/")[2]: (r["change"], r.get("previous"), r.get("fields"))
            for r in json_lines(done.stdout)}


def recrawl(fleet, *args):
    fleet.trawl("recrawl", *args)
    fleet.wait()
    return by_url(fleet.records())


def sql(fleet, request, query):
    if "://" in fleet.store:
        return request.getfixturevalue("postgres").sql(query, fleet.store)
    return ["|".join("" if cell is None else str(cell) for cell in row)
            for row in sqlite3.connect(fleet.store).execute(query)]


@pytest.mark.slow
@pytest.mark.parametrize("validator", ["ETag", "Last-Modified", None])
def test_a_round_names_exactly_the_changed_new_and_gone_pages(stored, serve, request, validator):
    shop = Shop(200, validator)
    site = serve({"*": shop})
    stored.config(PRICE, "keep=body")
    stored.start_all(updaters=2)
    first = by_url(stored.run(site.url()))
    shop.prices.update({3: "12", 200: "15"})
    del shop.prices[7]
    site.requests.clear()
    second = recrawl(stored)

    assert changes(stored) == {"3": ("changed", {"price": "10"}, {"price": "12"}),
                               "7": ("gone", {"price": "10"}, None),
                               "200": ("new", None, {"price": "15"})}
    assert sorted(site.targets()) == sorted(["/", "/p/7", *(f"/p/{n}" for n in range(201))])
    same, was = second[site.url("/p/5")], first[site.url("/p/5")]
    assert (same["change"], same["round"], same["status"]) == ("unchanged", 2, 200)
    assert (same["body"] == was["body"]) == bool(validator)
    assert all(same[key] == was[key] for key in ("title", "fields", "first_seen_at", "changed_at",
                                                 "parent", "depth"))
    assert second[site.url("/p/3")]["changed_at"] == second[site.url("/p/3")]["fetched_at"]
    assert stored.status()["tallies"]["status"].get("3xx", 0) == (198 if validator else 0)
    assert sql(stored, request, 'SELECT round, field, "old", "new" FROM changes ORDER BY url') == [
        "2|price||15", "2|price|10|12", "2|price|10|"]

    assert recrawl(stored)[site.url("/p/7")]["change"] == "gone"
    assert changes(stored) == {} and stored.leftovers() == []


@pytest.fixture
def shop(fleet, serve):
    """Ten products, crawled once."""
    made = Shop(10)
    made.site = serve({"*": made})
    fleet.config(PRICE)
    made.daemons = fleet.start_all()
    fleet.run(made.site.url())
    made.site.requests.clear()
    return made


def test_without_fields_the_body_is_judged(fleet, serve):
    site = serve({"/a": page("A"), "/b": page("B")})
    fleet.start_all()
    fleet.run(site.url("/a"), site.url("/b"))
    site.pages["/b"] = page("B2")
    recrawl(fleet)
    assert changes(fleet) == {"b": ("changed", {}, None)}


def test_a_page_fetched_again_in_the_same_round_keeps_its_change(fleet, shop, request):
    shop.prices[3] = "12"
    recrawl(fleet)
    again = {"url": shop.site.url("/p/3"), "force": True}
    fleet.run(again)
    assert changes(fleet) == {"3": ("changed", {"price": "10"}, {"price": "12"})}
    shop.prices[3] = "10"
    record = by_url(fleet.run(again))[again["url"]]
    assert record["changed_at"] == record["first_seen_at"]
    assert changes(fleet) == {} and sql(fleet, request, "SELECT * FROM changes") == []


def test_a_round_that_redis_forgets_and_repeats_keeps_its_changes(fleet, shop):
    shop.prices[3] = "12"
    fleet.trawl("pause")
    fleet.trawl("recrawl")
    eventually(lambda: fleet.count("waiting") == 11)
    fleet.redis.save()
    for _ in range(2):
        fleet.trawl("resume")
        fleet.wait()
        assert changes(fleet) == {"3": ("changed", {"price": "10"}, {"price": "12"})}
        fleet.server.kill()
        fleet.server.start()
    assert len(shop.site.got("/p/3")) == 2


@pytest.mark.slow
def test_a_store_outlives_its_redis(fleet, shop):
    recrawl(fleet)
    fleet.redis.flushall()
    fleet.config(PRICE, delay=0)
    shop.prices[3] = "12"
    assert {record["round"] for record in recrawl(fleet).values()} == {3}
    assert list(changes(fleet)) == ["3"]


def test_a_page_that_fails_keeps_its_last_good_content(fleet, shop):
    url = shop.site.url("/p/3")
    shop.site.pages["/p/3"] = answer("down", 500)
    failed = recrawl(fleet)[url]
    assert (failed["outcome"], failed["error"], failed["title"], failed["fields"]) == (
        "failed", "http_status", "Item 3", {"price": "10"})
    assert changes(fleet) == {}
    assert fleet.ask({"url": url})["body"] == "down"
    del shop.site.pages["/p/3"]
    assert recrawl(fleet)[url]["error"] is None and changes(fleet) == {}


def test_new_fields_have_pages_fetched_in_full_and_are_no_change(fleet, shop):
    shop.prices[3] = "12"
    records = recrawl(fleet, "--field", "price=.price", "--field", "name=h1")
    assert not any(request.header("If-None-Match") for request in shop.site.got())
    assert records[shop.site.url("/p/5")]["fields"] == {"price": "10", "name": "Item 5"}
    assert list(changes(fleet)) == ["3"]


@pytest.mark.slow
def test_a_round_can_be_narrowed(fleet, shop):
    recrawl(fleet, "--include", "/p/[12]$", "--include", "/p/9")
    assert sorted(shop.site.targets()) == ["/p/1", "/p/2", "/p/9"]
    recrawl(fleet, "--older-than", "1h")
    assert len(shop.site.got()) == 3
    fleet.config(exclude="/p/[1-9]")
    recrawl(fleet)
    assert sorted(shop.site.targets()[3:]) == ["/", "/p/0"]


@pytest.mark.slow
def test_a_list_makes_the_round_exactly_that_list_with_its_new_meta(stored, serve):
    shop = Shop(10)
    site = serve({"*": shop})
    stored.config(PRICE)
    stored.start_all()
    with_id = {"url": site.url("/p/2"), "id": "two", "meta": 1}
    stored.run(with_id, {"url": site.url("/p/1"), "meta": {"sku": "old"}}, site.url("/p/0"))
    site.requests.clear()
    shop.prices[2] = "12"
    Path("list.jsonl").write_text("\n".join([
        json.dumps({"url": site.url("/p/1"), "meta": {"sku": "new"}}),
        json.dumps({**with_id, "meta": 2}), site.url()]))
    records = recrawl(stored, "-i", "list.jsonl")
    assert {r.target: r.header("If-None-Match") for r in site.got()} == {
        "/p/1": '"10"', "/p/2": '"10"', "/": None}
    assert [(records[site.url(t)]["meta"], records[site.url(t)]["change"])
            for t in ("/p/1", "/p/2", "/")] == [({"sku": "new"}, "unchanged"), (2, "changed"),
                                                (None, "new")]


def test_pushed_jobs_keep_their_keys_and_only_plain_gets_are_repeated(fleet, serve):
    site = serve({"*": page(), "/kept": page("", "/never"), "/old": redirect("/new")})
    fleet.start_all()
    first = fleet.run({"url": site.url("/kept"), "id": 1, "meta": [2], "follow": False},
                      {"url": site.url("/old"), "meta": 3},
                      {"url": site.url("/post"), "method": "POST"},
                      {"url": site.url("/own"), "headers": {"A": "1"}})
    site.requests.clear()
    second = recrawl(fleet)
    assert sorted(site.targets()) == ["/kept", "/new", "/old"] and len(second) == len(first)
    assert [(second[site.url(t)]["id"], second[site.url(t)]["meta"], second[site.url(t)]["change"])
            for t in ("/kept", "/new")] == [(1, [2], "unchanged"), (None, 3, "unchanged")]


def test_an_unfinished_round_is_warned_of_and_no_other_starts_on_it(fleet, shop):
    shop.site.pages["/p/3"] = gate = Gate(shop)
    fleet.trawl("recrawl")
    eventually(lambda: shop.site.got("/p/3"))
    assert "unfinished" in fleet.trawl("recrawl", code=1).stderr
    assert "round 2 is unfinished" in trawl("export", "--store", fleet.store, "--changed").stderr
    gate.open()
    fleet.wait()
    assert trawl("export", "--store", fleet.store, "--changed").stderr == ""


def test_history_is_kept_for_a_set_number_of_rounds(fleet, shop, request):
    fleet.config(history=2)
    for price in ("11", "12", "13"):
        shop.prices[0] = price
        recrawl(fleet)
    assert sql(fleet, request, 'SELECT round, "new" FROM changes') == ["3|12", "4|13"]


@pytest.mark.slow
def test_a_round_is_fed_from_a_cursor_that_outlives_its_updaters(fleet, serve):
    site = serve({"*": Shop(600)})
    fleet.config(host_connections=8, worker_timeout="2s")
    updater = fleet.start_all()[2]
    fleet.run(site.url())
    fleet.config(max_frontier=40)
    fleet.trawl("pause")
    fleet.trawl("recrawl")
    eventually(lambda: fleet.count("waiting") >= 40)
    updater.kill()
    # On a cluster, the jobs that are on their way to a shard are in no count for a moment.
    eventually(lambda: fleet.status()["round"] == {"number": 2, "done": 0, "known": 601})
    # start_all() would count the dead updater among the workers to wait for.
    eventually(lambda: not fleet.status()["workers"].get("updater"))
    fleet.start_all(0, 0, 2)
    fleet.trawl("resume")
    fleet.wait()
    assert len(site.got()) == 2 * 601 and {r["round"] for r in fleet.records()} == {2}


@pytest.mark.slow
def test_a_folder_is_refreshed_by_one_command_that_resumes(crawl, serve, tmp_path):
    shop = Shop(50)
    site = serve({"*": shop})
    crawl(site.url(), "--field", "price=.price")
    shop.prices[40] = "12"
    site.pages["/p/20"] = gate = Gate(shop)
    args = ["recrawl", "--dir", "crawl", "--changed", "-o", "changes.csv"]
    killed = Daemon([BIN / "trawl", *args], tmp_path / "log")
    eventually(lambda: len(site.got("/p/20")) == 2)
    killed.send(signal.SIGKILL)
    killed.process.wait()
    gate.open()
    assert "round 2 is unfinished" in trawl(*args).stderr
    (row,) = csv.DictReader(open("changes.csv"))
    assert (row["url"], row["change"], row["price"], row["previous.price"]) == (
        site.url("/p/40"), "changed", "12", "10")
    assert "51 unchanged" in trawl("recrawl", "--dir", "crawl").stderr


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["-i", "list"], ["--include", "item"]])
def test_a_picked_url_is_followed_to_where_it_redirects(fleet, shop, flags):
    shop.site.pages["/item"] = redirect("/p/1", 301)
    fleet.run(shop.site.url("/item"))
    shop.prices[1] = "12"
    Path("list").write_text(shop.site.url("/item"))
    recrawl(fleet, *flags)
    assert list(changes(fleet)) == ["1"]


def test_a_list_does_not_change_how_later_rounds_crawl(fleet, serve):
    site = serve({"/": page("", "/a"), "/a": page("", "/too-deep"), "/b": page("", "/unfollowed")})
    fleet.config(max_depth=1)
    fleet.start_all()
    fleet.run(site.url(), {"url": site.url("/b"), "follow": False})
    Path("list").write_text(f"{site.url('/a')}\n{site.url('/b')}")
    recrawl(fleet, "-i", "list")
    recrawl(fleet)
    assert set(site.targets()) == {"/", "/a", "/b"}


@pytest.mark.slow
@pytest.mark.parametrize("extra", [{}, {"headers": {"Accept-Language": "de"}}])
def test_a_request_on_the_side_hides_nothing_from_the_next_round(fleet, shop, extra):
    fleet.run({"url": shop.site.url(), "meta": {"sku": 1}, "force": True})
    shop.prices[1] = "12"
    for target in ("/", "/p/1", "/p/1"):
        fleet.ask({"url": shop.site.url(target), **extra})
    shop.prices[10] = "10"
    fleet.wait()
    fleet.trawl("recrawl")
    fleet.wait()
    refreshed = by_url([record for record in fleet.records() if record["round"] == 2])
    assert refreshed[shop.site.url()]["meta"] == {"sku": 1}
    assert changes(fleet) == {"1": ("changed", {"price": "10"}, {"price": "12"}),
                              "10": ("new", None, {"price": "10"})}


@pytest.mark.slow
def test_a_crawl_begun_again_on_an_old_store_keeps_good_content(fleet, shop):
    url = shop.site.url("/p/1")
    first = recrawl(fleet)[url]
    fleet.redis.flushall()
    fleet.config(PRICE, delay=0, retries=0)
    shop.site.pages["/p/1"] = answer(status=500)
    now = by_url(fleet.run({"url": url, "force": True}))[url]
    assert (now["error"], now["fields"], now["first_seen_at"]) == (
        "http_status", first["fields"], first["first_seen_at"])


@pytest.mark.slow
@pytest.mark.parametrize("which", [["--all"], ["--host", "127.0.0.1"]])
def test_cancel_ends_a_round_that_is_still_being_fed(fleet, shop, which):
    fleet.config(max_frontier=6)
    fleet.trawl("pause")
    fleet.trawl("recrawl")
    eventually(lambda: fleet.count("waiting"))
    fleet.trawl("cancel", *which)
    fleet.trawl("resume")
    fleet.wait()
    assert shop.site.got() == []
