"""A folder's daemons pass pages through a file. A page that is gone from it is fetched again."""

import itertools
import os
import signal
from collections import Counter
from pathlib import Path

import pytest
import redis

from fleet import BIN, descendants, eventually, json_lines, trawl
from outcomes import by_target
from sites import Gate, answer, page

COUNT = 20


def child_named(run, name):
    return next(pid for pid in descendants(run.pid)
                if Path(f"/proc/{pid}/comm").read_text().strip() == name)


@pytest.mark.slow
@pytest.mark.parametrize("stage, count", [("parser", "parsing"), ("updater", "updating")])
@pytest.mark.parametrize("is_lost", [False, True])
def test_pages_outlast_a_kill_in_the_file_or_are_fetched_again(fleet, serve, stage, count, is_lost):
    bodies = {f"/{n}": f"<title>{n}</title>" + f"<p>page {n}" * 2000 for n in range(COUNT)}
    gates = {target: Gate(answer(body)) for target, body in bodies.items()}
    site = serve({"/": page("Home", *bodies), **gates})
    command = ["crawl", site.url(), "--dir", "crawl", "--delay", "0", "--keep", "body"]
    run = fleet.spawn([BIN / "trawl", *command])
    eventually(lambda: len(site.got()) > 1)
    own = redis.Redis(unix_socket_path="crawl/redis.sock")
    eventually(lambda: own.hget("trawl:counts", "done") == b"1")
    os.kill(child_named(run, f"trawl-{stage}"), signal.SIGSTOP)
    for gate in gates.values():
        gate.open()
    eventually(lambda: own.hget("trawl:counts", count) == str(COUNT).encode())
    assert own.keys("trawl:_capture:*") == []
    assert Path("crawl/captures").stat().st_mode & 0o077 == 0
    run.kill()
    if is_lost:
        Path("crawl/captures").write_bytes(b"x" * 1_000_000)
    trawl(*command)
    records = json_lines(trawl("export", "--dir", "crawl").stdout)[1:]
    assert sorted((r["body"], r["attempts"]) for r in records) == sorted(
        (body, 1) for body in bodies.values())
    assert Counter(site.targets()) == {"/": 1, **dict.fromkeys(bodies, 1 + is_lost)}
    assert not Path("crawl/captures").exists()


def test_a_page_that_is_held_as_a_suspect_outlasts_the_file(fleet, serve):
    body = "<title>Notice</title><meta name=robots content=noindex>" + "<!-- padding -->" * 150
    home = page("Home", "/odd", "/late")
    later, visits = Gate(home), itertools.count()
    late = Gate(page("Late"))
    site = serve({"/": lambda request: later(request) if next(visits) else home,
                  "/odd": answer(body), "/late": late})
    run = fleet.spawn([BIN / "trawl", "crawl", site.url(), "--dir", "crawl", "--delay", "0",
                       "--keep", "body"])
    eventually(lambda: "/odd" in site.targets())
    own = redis.Redis(unix_socket_path="crawl/redis.sock")
    eventually(lambda: own.keys("trawl:_suspected:*"))
    assert body.encode() in Path("crawl/captures").read_bytes()
    Path("crawl/captures").write_bytes(b"x" * 1_000_000)
    later.open()
    late.open()
    eventually(lambda: not run.is_running())
    records = by_target(json_lines(trawl("export", "--dir", "crawl").stdout))
    assert site.targets().count("/odd") == 1 and records["/odd"]["body"] == body
