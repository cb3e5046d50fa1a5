"""Losing Redis is an inconvenience."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from fleet import BIN, by_url, eventually, json_lines, trawl
from outcomes import by_target
from scenarios.shop import Shop
from sites import Gate, gaps, page, tree


def recrawl(*args, **options):
    return trawl("recrawl", "--dir", "crawl", *args, **options)


def empty_redis(fleet):
    for node in fleet.server.masters() if hasattr(fleet.server, "masters") else [fleet.server]:
        node.client.flushall()


@pytest.mark.slow
@pytest.mark.parametrize("store", [[], ["--store", "elsewhere.db"]])
def test_a_round_after_a_lost_snapshot_has_the_crawls_settings(crawl, serve, store):
    shop = Shop(5)
    site = serve({"/": page("", "/cart/add", *(f"/p/{n}" for n in range(5))), "*": shop})
    crawl(site.url(), "--field", "price=.price", "--exclude", "/cart", "--delay", "60ms", *store)
    os.remove("crawl/dump.rdb")
    shop.prices[3] = "12"
    site.requests.clear()
    done = recrawl("--changed", "-o", "-", *store)
    assert [(r["url"], r["fields"], r["round"]) for r in json_lines(done.stdout)] == [
        (site.url("/p/3"), {"price": "12"}, 2)]
    assert len(site.got()) == 6 and min(gaps(site.requests)) >= 0.06
    assert "rebuilt from the store" in done.stderr and "Finished: 6 pages" in done.stderr
    assert "Redis had lost the crawl" in trawl("status", "--dir", "crawl").stdout


def test_settings_changed_in_a_stopped_folder_come_back_too(crawl, serve):
    crawl(serve({"/": page()}).url())
    trawl("config", "--dir", "crawl", "delay=3s")
    crawl("--retries", "7", "--delay", "3s")
    trawl("config", "--dir", "crawl", "max-depth=4")
    os.remove("crawl/dump.rdb")
    shown = trawl("config", "--dir", "crawl").stdout.split()
    assert {"delay=3s", "retries=7", "max-depth=4"} <= set(shown)


@pytest.mark.slow
def test_a_half_done_folder_goes_on_and_no_post_is_sent_again(crawl, serve):
    site = serve({"/form": page(), "*": tree(200)})
    seeds = site.url("/p/0"), json.dumps({"url": site.url("/form"), "body": "x=1"})
    crawl(*seeds, "--delay", "20ms", "--max-time", "3s", "--max-frontier", "40", code=4)
    os.remove("crawl/dump.rdb")
    shutil.rmtree("crawl/appendonlydir")
    done = crawl(*seeds)
    assert len(by_url(done.records)) == len(site.got()) == 201
    assert "unsafe to repeat" in done.stderr


def test_lost_secrets_are_asked_for_before_any_request(crawl, serve):
    site = serve({"*": tree(3)})
    crawl(site.url("/p/0"), "--bearer-token", "sesame")
    assert not any(b"sesame" in open(f"crawl/{name}", "rb").read()
                   for name in os.listdir("crawl") if name.startswith("pages.db"))
    os.remove("crawl/dump.rdb")
    site.requests.clear()
    assert "bearer-token for 127.0.0.1" in recrawl(code=1).stderr
    assert "bearer-token for 127.0.0.1" in crawl(site.url("/p/0"), code=1).stderr
    assert site.requests == []
    shutil.copytree("crawl", "copy")
    recrawl("--bearer-token", "sesame")
    assert [r.header("Authorization") for r in site.got()] == ["Bearer sesame"] * 3
    trawl("recrawl", "--dir", "copy", "--bearer-token", "")
    assert [r.header("Authorization") for r in site.got()[3:]] == [None] * 3


def test_a_store_that_never_had_the_settings_asks_for_them(crawl, serve):
    site = serve({"*": Shop(2)})
    crawl(site.url(), "--field", "price=.price")
    os.remove("crawl/dump.rdb")
    with closing(sqlite3.connect("crawl/pages.db")) as db, db:
        db.execute("DELETE FROM trawl_crawls")
    assert "Give them again" in recrawl(code=1).stderr and len(site.got()) == 3
    assert "3 unchanged" in recrawl("--field", "price=.price").stderr


def test_folders_that_share_a_store_are_not_taken_for_lost(serve):
    site = serve({"*": tree(5)}, ["127.0.0.1", "127.0.0.2"])
    for host, fresh in ((site.hosts[0], []), (site.hosts[1], []), (site.hosts[1], ["--fresh"])):
        done = trawl("crawl", site.url("/p/0", host), "--store", "all.db", "--delay", "0", *fresh)
        assert "Finished: 5 pages" in done.stderr and "lost" not in done.stderr


@pytest.mark.slow
def test_a_fleet_whose_redis_is_emptied_in_mid_crawl_goes_on_and_says_so(stored, serve):
    site = serve({"/p/30": (gate := Gate(tree(400))), "*": tree(400)}, ["127.0.0.1", "127.0.0.2"])
    stored.config(field="name=title", exclude="/p/399", max_frontier=100, delay="5ms")
    stored.start_all()
    stored.push(*(site.url("/p/0", host) for host in site.hosts))
    eventually(lambda: stored.count("done") >= 100)
    with subprocess.Popen([BIN / "trawl", "wait", *stored.flags(), "--timeout", "90s"],
                          stderr=subprocess.PIPE, text=True) as waiting:
        empty_redis(stored)
        gate.open()
        assert "Redis had lost the crawl" in waiting.stderr.read() and waiting.wait() == 0
    records = by_url(stored.records()).values()
    assert len(records) == 798 and all(r["fields"] == {"name": r["title"]} for r in records)
    assert len(site.got()) < 798 + 100 and stored.status()["restored_at"]


@pytest.mark.slow
def test_new_daemons_on_an_empty_redis_finish_the_round_once_they_have_its_secrets(fleet, serve):
    shop = Shop(60)
    site = serve({"*": shop})
    fleet.config("--host", "127.0.0.1", "header=X-Key: sesame")
    fleet.config(field="price=.price")
    daemons = fleet.start_all()
    fleet.run(site.url())
    shop.prices = dict.fromkeys(shop.prices, "12")
    fleet.config(delay="30ms")
    fleet.trawl("recrawl")
    eventually(lambda: fleet.status()["round"]["done"] >= 10)
    for daemon in daemons:
        daemon.kill()
    fleet.server.wipe()
    site.requests.clear()
    fleet.start_all()
    eventually(lambda: "header for 127.0.0.1" in fleet.trawl("status").stdout)
    assert site.requests == []
    fleet.config("--host", "127.0.0.1", "header=X-Key: sesame")
    fleet.wait()
    records = by_target(fleet.records())
    assert {(r["round"], r["change"]) for t, r in records.items() if t != "/"} == {(2, "changed")}
    assert {r.header("X-Key") for r in site.got()} == {"sesame"} and len(site.got()) <= 51
