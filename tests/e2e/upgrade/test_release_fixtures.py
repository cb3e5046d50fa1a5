"""What each release stored opens whole, and the crawl goes on."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from fleet import by_url, eventually, json_lines, trawl
from scenarios.release import FLEET_HOSTS, PRODUCTS, Shops
from sites import page

COUNTS = ("admitted", "waiting", "fetching", "parsing", "updating", "done")


def assert_exports_as_released(*where):
    """A later release may add keys, but each that was there has the same value."""
    for name, flags in (("records.jsonl", []), ("changed.jsonl", ["--changed"])):
        before = json_lines(Path(name).read_text())
        after = json_lines(trawl("export", *flags, *where).stdout)
        assert len(before) == len(after) > 0
        assert [{key: new[key] for key in old} for old, new in zip(before, after)] == before


def assert_status_as_released(status):
    before = json.loads(Path("status.json").read_text())
    for key in (*COUNTS, "round", "paused_hosts"):
        assert status[key] == before[key], key
    assert before["queues"].items() <= status["queues"].items()
    assert before["tallies"]["outcome"] == status["tallies"]["outcome"]


def assert_round_3(shops, records, changes):
    """Round 3 knows what round 2 stored: its validators, its values and its history."""
    asked = [request for request in shops.site.got() if request.target.startswith("/p/")]
    # The home page has no field, so by the order of answers a good page may be asked as a check.
    assert len({request.target for request in asked}) == PRODUCTS + 1 >= len(asked) - 2
    assert {r.target for r in asked if not r.header("If-None-Match")} == {"/p/3"}
    changed = {url: r for url, r in by_url(records).items() if r["change"] == "changed"}
    assert list(changed) == [shops.url("stored", "/p/1")]
    assert [(r["previous"], r["fields"]) for r in changed.values()] == [
        ({"price": "11"}, {"price": "13"})]
    assert {record["round"] for record in records} == {3}
    assert changes == ["2|10|11", "3|11|13"]


def begin_round_3(shops):
    shops.change_for_round_2()
    shops.shop.prices[1] = "13"
    return ("SELECT round || '|' || \"old\" || '|' || \"new\" FROM changes"
            f" WHERE url = '{shops.url('stored', '/p/1')}' ORDER BY round")


def test_a_finished_folder_is_read_and_refreshed(open_fixture):
    shops = open_fixture("finished")
    stored = Path("crawl/pages.db").read_bytes()
    assert_exports_as_released("--dir", "crawl")
    assert "stored" in trawl("why", shops.url("stored", "/p/1"), "--dir", "crawl").stdout
    assert json.loads(trawl("status", "--json", "--dir", "crawl").stdout)["state"] == "finished"
    assert Path("crawl/pages.db").read_bytes() == stored, "reading must not migrate the store"

    assert "Nothing was fetched" in trawl("crawl", shops.url("stored"), "--dir", "crawl").stderr
    assert_exports_as_released("--dir", "crawl")
    query = begin_round_3(shops)
    trawl("recrawl", "--dir", "crawl")
    with closing(sqlite3.connect("crawl/pages.db")) as db:
        changes = [row for row, in db.execute(query)]
    assert_round_3(shops, json_lines(trawl("export", "--dir", "crawl").stdout), changes)


def test_a_half_done_folder_goes_on_where_it_stopped(open_fixture):
    shops = open_fixture("half-done")
    assert_exports_as_released("--dir", "crawl")
    assert_status_as_released(json.loads(trawl("status", "--json", "--dir", "crawl").stdout))
    done = trawl("crawl", shops.url("stored"), "--dir", "crawl", "-o", "-")
    assert "Sanitizer" not in done.stderr
    assert sorted(shops.site.targets()) == sorted(f"/p/{n}" for n in range(6, PRODUCTS))
    records = by_url(json_lines(trawl("export", "--dir", "crawl").stdout))
    assert [records[shops.url("stored", f"/p/{n}")]["fields"] for n in range(PRODUCTS)] == [
        {"price": "10"}] * PRODUCTS


def test_a_postgresql_dump_is_read_and_refreshed(open_fixture, fleet, postgres):
    shops = open_fixture("postgresql")
    fleet.store = postgres.new_database()
    postgres.restore(Path("dump.sql").read_text(), fleet.store)
    assert_exports_as_released("--store", fleet.store)
    fleet.config(field="price=.price", keep="body,links")
    fleet.start_all(updaters=3)
    assert_exports_as_released("--store", fleet.store)
    query = begin_round_3(shops)
    fleet.trawl("recrawl")
    fleet.wait()
    assert_round_3(shops, fleet.records(), postgres.sql(query, fleet.store))


def assert_each_job_ended_once(fleet, shops):
    records = fleet.records()
    shared = by_url([record for record in records if record["id"] is None])
    for place in FLEET_HOSTS[:4]:
        for n in set(range(PRODUCTS)) - {5 if place == "paused" else None}:
            product = shared[shops.url(place, f"/p/{n}")]
            assert (product["fields"], product["links"]) == ({"price": "10"}, [])
            assert "<b class=price>" in product["body"]
    assert [(r["id"], r["meta"], r["status"]) for r in records if r["id"]] == [
        ("sku-5", {"cost": 1.5}, 200)]
    assert shared[shops.url("in flight", "/slow")]["status"] == 200
    assert shared[shops.url("in flight", "/pay")]["error"] == "interrupted"
    assert sorted(job["error"] for job in fleet.dead()) == ["interrupted", "invalid_job"]
    assert fleet.results("trawl:reply:old")[0]["status"] == 200
    results = [r["url"] for r in fleet.results("trawl:results") if r["outcome"] == "fetched"]
    assert len(results) == len(records) - 1
    assert fleet.leftovers() == []


def assert_nothing_was_asked_twice(shops):
    asked = {place: [r.target for r in shops.site.got(host=host)]
             for place, host in shops.hosts.items()}
    assert asked["stored"] == asked["updating"] == []
    assert sorted(asked["parsing"]) == sorted(f"/p/{n}" for n in range(1, PRODUCTS))
    assert asked["paused"][:2] == ["/p/5", "/"]
    assert "/pay" not in asked["in flight"]
    assert shops.site.got("/slow")[0].header("Cookie") == "visit=1"


@pytest.mark.parametrize("name", ["fleet", pytest.param("cluster", marks=pytest.mark.slow)])
@pytest.mark.parametrize("first", ["daemons", "status"])
def test_a_killed_fleet_goes_on(killed_fleet, running, name, first):
    fleet, shops = killed_fleet(name), running(Shops(name))
    shops.site.pages.update({"/slow": page(), "/late": page(), "/cookie": page()})
    assert_exports_as_released("--store", fleet.store)
    if first == "status":
        assert_status_as_released(fleet.status())
    for role in ("fetcher", "parser", "updater") * 2:
        fleet.start(role)
    eventually(lambda: shops.site.got("/slow"))
    assert shops.site.got(host=shops.hosts["paused"]) == []
    fleet.config("--host", shops.hosts["paused"], "host-connections=1")  # so that the order shows
    fleet.trawl("resume", shops.hosts["paused"])
    fleet.wait()
    assert_each_job_ended_once(fleet, shops)
    assert_nothing_was_asked_twice(shops)

    # The jobs that waited between stages have brought along what the next round needs.
    del shops.site.requests[:]
    fleet.trawl("recrawl")
    fleet.wait()
    for place in ("updating", "parsing"):
        asked = shops.site.got("/p/0", shops.hosts[place])
        assert [request.header("If-None-Match") for request in asked] == ['"10"']
    products = [r for r in fleet.records() if "/p/" in r["url"]]
    callers = [(r["url"], r["round"]) for r in products if r["change"] != "unchanged"]
    assert callers == [(shops.url("in flight", "/p/0"), 1)]  # fetched without the crawl's cookie
