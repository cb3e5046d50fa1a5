"""Each bottleneck is staged, and must get its sentence."""

import contextlib
import itertools
import os
import pty
import signal
import sqlite3
import termios
import time

import pytest

from fleet import BIN, eventually
from sites import Gate, answer, page, robots, tree

HOSTS = [f"127.0.0.{n}" for n in range(1, 5)]


def await_bottleneck(fleet, kind, sentence, meanwhile=lambda: None):
    def look():
        meanwhile()
        status = fleet.status()
        found = status["bottleneck"]
        return found["kind"] == kind and sentence in found["sentence"] and status

    return eventually(look)


def test_each_missing_daemon_is_named_until_the_crawl_is_finished(fleet, serve):
    await_bottleneck(fleet, "finished", "the crawl has no jobs")
    fleet.push(serve({"/": page()}).url())
    for role in ("fetcher", "parser", "updater"):
        status = await_bottleneck(fleet, f"no_{role}", f"no {role} is running")
        assert status["seconds_left"] is None
        assert f"no {role} is running" in fleet.trawl("status").stdout
        fleet.start(role)
    assert await_bottleneck(fleet, "finished", "the crawl is finished")["seconds_left"] == 0


def test_a_parser_that_falls_behind_grows_its_queue_and_then_fills_the_backlog(fleet, serve):
    site = serve({"*": page()})
    fleet.config(worker_timeout="10m")
    fleet.start_all()[1].send(signal.SIGSTOP)
    numbers = itertools.count()
    await_bottleneck(fleet, "parse_queue", "the parse queue is growing: add parsers",
                     lambda: fleet.push(*(site.url(f"/{next(numbers)}") for _ in range(20))))
    fleet.config(max_backlog="64KB")
    await_bottleneck(fleet, "backlog_full", "add parsers, or raise max-backlog")
    for daemon in fleet.daemons:
        daemon.kill()


@pytest.mark.slow
def test_a_slow_store_is_named(fleet, serve):
    site = serve({"*": page()})
    fleet.start_all()
    with contextlib.closing(sqlite3.connect(fleet.store)) as store:
        store.executescript("""CREATE TRIGGER slow AFTER INSERT ON pages BEGIN SELECT count(*) FROM
            (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
             SELECT i FROM n); END""")
    numbers = itertools.count()

    def keep_it_busy():
        if fleet.count("updating") < 8:
            fleet.push(*(site.url(f"/{next(numbers)}") for _ in range(8)))

    await_bottleneck(fleet, "store_slow", "the store is slow", keep_it_busy)


@pytest.mark.slow
def test_a_locked_store_is_named_with_its_error(fleet, serve):
    fleet.start_all()
    with contextlib.closing(sqlite3.connect(fleet.store)) as store:
        store.execute("BEGIN IMMEDIATE")
        fleet.push(serve({"/": page()}).url())
        status = await_bottleneck(fleet, "store_stalled", "database is locked")
    assert [each["stalled"] for each in status["processes"]] == [False, False, True]


def test_a_full_results_list_and_a_full_frontier_are_named(fleet, serve):
    site = serve({"*": page()})
    fleet.config(results_list="out", max_results=1)
    fleet.start_all()
    fleet.push(site.url("/a"), site.url("/b"))
    await_bottleneck(fleet, "results_full", "the results list out is full")
    fleet.config(results_list="", delay="1h", max_frontier=5)
    fleet.push(*({"url": site.url(f"/{n}"), "method": "HEAD"} for n in range(20)))
    await_bottleneck(fleet, "frontier_full", "raise max-frontier")


@pytest.mark.parametrize("kind, phrase, pages", [
    ("crawl_delay", "its Crawl-delay of 10m",
     {"/robots.txt": robots("User-agent: *\nCrawl-delay: 600")}),
    ("retry_after", "its Retry-After for another",
     {"*": answer(status=429, headers={"Retry-After": "600"})}),
    ("robots_retry", "retries of its robots.txt (robots.txt: the server answered 500)",
     {"/robots.txt": answer(status=500)}),
])
def test_a_host_that_throttles_the_crawl_is_named(fleet, serve, kind, phrase, pages):
    site = serve(pages)
    fleet.config(backoff="10m")
    fleet.start_all()
    fleet.push(*(site.url(f"/{n}") for n in range(9)))
    status = await_bottleneck(fleet, kind, f"127.0.0.1 is held by {phrase}")
    assert status["hosts"][0]["held_by"].startswith(phrase)


def test_each_setting_that_holds_a_host_is_named(fleet, serve):
    site = serve({"/robots.txt": None, "*": Gate(page())})
    fleet.config(delay="1h", host_connections=2)
    daemons = fleet.start_all()
    fleet.push(*(site.url(f"/{n}") for n in range(9)))
    status = await_bottleneck(fleet, "delay", "127.0.0.1 is held by its delay of 1h")
    assert status["seconds_left"] > 8 * 3600
    fleet.config(delay="", rate="1/h")
    await_bottleneck(fleet, "rate", "its rate of 0.000278 a second: raise rate")
    fleet.config(delay=0, rate="")
    status = await_bottleneck(fleet, "host_connections", "host-connections of 2")
    assert status["hosts"] == [
        {"host": "127.0.0.1", "waiting": 7, "fetching": 2, "held_by": "host-connections of 2",
         "paused": False}]
    opens, closes = (time.strftime("%H:%M", time.gmtime(time.time() + s)) for s in (7200, 9000))
    fleet.config(window=f"{opens}-{closes} UTC")
    await_bottleneck(fleet, "window", "its window, which is closed until")
    fleet.trawl("pause", "127.0.0.1")
    await_bottleneck(fleet, "host_paused", "a pause: trawl resume 127.0.0.1 lets it go on")
    fleet.trawl("pause")
    await_bottleneck(fleet, "paused", "the crawl is paused: trawl resume")
    daemons[0].kill()


@pytest.mark.slow
def test_a_host_that_answers_slowly_is_held_by_its_connections_at_every_instant(fleet, serve):
    def slowly(request):
        time.sleep(0.6)
        return page()

    site = serve({"/robots.txt": None, "*": slowly})
    fleet.config(delay="150ms", host_connections=2)
    fleet.start_all()
    fleet.push(*(site.url(f"/{n}") for n in range(500)))
    eventually(lambda: fleet.count("done") >= 1)
    reasons = set()
    while fleet.count("done") < 7:
        reasons.add(fleet.status()["hosts"][0]["held_by"])
    assert not any(reason.startswith("its delay") for reason in reasons)
    await_bottleneck(fleet, "host_connections", "host-connections of 2: raise host-connections")


def test_a_redis_near_its_maxmemory_is_named_before_any_host(fleet, serve):
    site = serve({"/robots.txt": None, "*": Gate(page())})
    fleet.redis.setrange("ballast", 40_000_000, "x")
    fleet.redis.config_set("maxmemory", int(fleet.redis.info()["used_memory"] / 0.85))
    daemons = fleet.start_all()
    fleet.push(*(site.url(f"/{n}") for n in range(9)))
    eventually(lambda: len(site.got()) == 2)
    await_bottleneck(fleet, "redis_memory", "past 80% of its maxmemory")
    fleet.redis.delete("ballast")
    await_bottleneck(fleet, "host_connections", "host-connections of 2")
    daemons[0].kill()


def test_a_retry_counts_a_page_once_though_it_failed_in_two_rounds(fleet, serve):
    site = serve({"/": page("Home", "/bad", "/mended"), "/bad": answer(status=500),
                  "/mended": answer(status=500)})
    fleet.config(retries=0, host_connections=1)
    fleet.start_all()
    fleet.run(site.url())
    site.pages["/mended"] = page()
    fleet.trawl("recrawl")
    fleet.wait()
    assert len(fleet.dead()) == 3
    site.pages["/bad"] = page()
    fleet.trawl("retry")
    fleet.wait()
    status = fleet.status()
    assert status["round"] == {"number": 2, "done": 3, "known": 3} and fleet.dead() == []
    assert status["tallies"]["status"] == {"2xx": 3} and "error" not in status["tallies"]


def test_fetchers_at_their_limit_and_a_fleet_at_its_own_are_told_apart(fleet, serve):
    gate = Gate(page())
    site = serve({"/robots.txt": None, "*": gate}, HOSTS)
    fleet.start_all(fetcher_args=["--connections", "2"])
    fleet.push(*(site.url("/", host) for host in HOSTS))
    status = await_bottleneck(fleet, "connections", "2 of their 2 connections: raise --connections")
    assert status["processes"][0]["load"] == 1
    fleet.config(max_connections=2)
    await_bottleneck(fleet, "max_connections", "max-connections of 2")
    gate.open()


def test_the_totals_agree_with_the_server_and_outlast_the_round(fleet, serve):
    site = serve({"/bad": answer(status=500), "*": tree(30)})
    fleet.config(retries=0, host_connections=1)
    daemons = fleet.start_all()
    fleet.run(site.url("/p/0"), site.url("/bad"))
    status = fleet.status()
    totals = status["totals"]
    assert (totals["requests"], totals["responses"], totals["dead"]) == (len(site.requests), 31, 1)
    assert totals["reused"] == len(site.requests) - len({r.connection for r in site.requests})
    pages = [site.pages.get(r.target) or tree(30)(r) or answer("no such page", 404)
             for r in site.requests]
    assert totals["bytes"] == sum(map(len, pages))
    counts = [count for _, count in totals["response_buckets"]]
    assert counts == sorted(counts) and counts[-1] == 31 and totals["response_seconds_sum"] > 0
    assert [(p["role"], p["pid"], p["machine"]) for p in status["processes"]] == [
        (role, daemon.pid, os.uname().nodename)
        for role, daemon in zip(("fetcher", "parser", "updater"), daemons)]
    assert len(status["recent"]["pages"]) == 20 and status["redis"]["used_memory"] > 0
    assert status["recent"]["pages"][0]["url"] == site.url(site.targets()[-1])
    assert [(e["url"], e["error"]) for e in status["recent"]["errors"]] == [
        (site.url("/bad"), "http_status")]
    fleet.trawl("recrawl")
    fleet.wait()
    assert fleet.status()["totals"]["requests"] == len(site.requests) > 60


def test_one_call_gives_the_speed_of_a_crawl_under_way(fleet, serve):
    site = serve({"*": tree(100000)})
    fleet.config(delay="50ms")
    fleet.start_all()
    fleet.push(site.url("/p/0"))
    status = eventually(lambda: (s := fleet.status())["done"] >= 10 and s["pages_per_second"] and s)
    assert status["pages_per_second"] < 40 and status["bytes_per_second"] > 0


def test_watch_redraws_a_terminal_and_keeps_within_it(fleet):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (5, 200))
    watcher = fleet.spawn([BIN / "trawl", "status", "--watch", "--redis", fleet.url], stdout=theirs)
    shown = b""
    while shown.count(b"\033[H\033[J") < 2:
        shown += os.read(ours, 4096)
    watcher.kill()
    os.close(ours)
    os.close(theirs)
    screen = shown.split(b"\033[H\033[J")[1]
    assert screen.startswith(b"trawl: not begun") and screen.count(b"\n") == 4
