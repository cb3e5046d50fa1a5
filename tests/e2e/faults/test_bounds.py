"""What keeps Redis and the fetcher from growing without limit."""

import os

import pytest

from fleet import by_url, eventually
from sites import answer, page

pytestmark = pytest.mark.slow


def captured_bytes(fleet):
    return fleet.redis.eval("local n = 0 for _, key in ipairs(redis.call('KEYS', ARGV[1])) do "
                            "n = n + redis.call('STRLEN', key) end return n", 0, "trawl:_capture:*")


@pytest.mark.parametrize("missing", ["parser", "updater"])
def test_with_a_stage_gone_bodies_stay_under_max_backlog(fleet, serve, missing):
    site = serve({"*": answer(os.urandom(100_000), type="image/png")})
    fleet.config(max_backlog="1MB", host_connections=20)
    fleet.start_all(3, missing != "parser", missing != "updater")
    fleet.push(*(site.url(f"/{n}") for n in range(200)))
    eventually(lambda: captured_bytes(fleet) > 900_000 and fleet.count("fetching"))
    assert fleet.count("waiting") >= 150

    def finished():
        assert captured_bytes(fleet) <= 2**20
        return fleet.count("done") == 200

    assert not finished()
    fleet.start(missing)
    eventually(finished)
    assert len(site.got()) == 200 and fleet.leftovers() == []


def test_a_body_larger_than_the_backlog_still_gets_through(fleet, serve):
    site = serve({"*": answer(b"x" * 50_000)})
    fleet.config(max_backlog="1KB")
    fleet.start_all(fetchers=2)
    assert [r["bytes"] for r in fleet.run(*(site.url(f"/{n}") for n in range(9)))] == [50_000] * 9


def test_downloads_past_the_fetchers_cap_pause_and_all_finish(fleet, serve):
    size = 9 * 2**20
    site = serve({"*": answer(bytes(size), type="application/octet-stream")})
    fleet.config(host_connections=40, max_backlog="20MB")
    fleet.start_all(parsers=0)
    fleet.push(*(site.url(f"/{n}") for n in range(40)))
    eventually(lambda: len(site.got()) == 40 and fleet.count("parsing") == 2)
    fleet.start("parser")
    fleet.wait()
    assert [(r["bytes"], r["attempts"]) for r in fleet.records()] == [(size, 1)] * 40


def test_seen_for_lets_urls_be_forgotten_and_frees_their_memory(fleet, serve):
    site = serve({"/": page("", "/link")})
    fleet.start_all()
    fleet.run(site.url())
    fleet.run(site.url())
    assert len(site.got()) == 2
    fleet.config(seen_for="1s")
    eventually(lambda: not fleet.redis.keys("trawl:_seen:*"))
    assert len(by_url(fleet.run(site.url()))) == 2 and len(site.got()) == 4


def test_the_seen_set_stays_compact_and_exact_as_it_grows(fleet):
    urls = [f"http://127.0.0.1:1/{n}" for n in range(20000)]
    fleet.trawl("pause")
    fleet.start("fetcher")
    fleet.push(*urls, *urls)
    eventually(lambda: not fleet.redis.llen("trawl:fetch"))
    assert fleet.count("admitted") == 20000
    keys = fleet.redis.keys("trawl:_seen:*")
    assert {fleet.redis.object("encoding", key) for key in keys} == {"intset"}
    assert sum(map(fleet.redis.scard, keys)) == 20000
