"""What holds of any call: it is whole, and its cost does not grow with the crawl."""

import json

import pytest
import redis

from scenarios.model import check_books
from scripts import Crawl, entry_of, words


def deliver_all(crawl, fetcher):
    return crawl.turn(fetcher, *map(crawl.deliver, crawl.turn(fetcher).leases), room=0)


def test_a_fetcher_keeps_its_pages_while_the_parsers_list_is_of_the_wrong_type(scripts):
    crawl = Crawl(scripts, delay=0)
    fetcher = crawl.join("fetch")
    crawl.add("10.0.0.1", 2)
    leases = crawl.turn(fetcher).leases
    scripts.redis.set("trawl:parse", "x")
    assert crawl.turn(fetcher, *map(crawl.deliver, leases)).undelivered == 2
    check_books(scripts.dump(), [crawl])
    scripts.redis.delete("trawl:parse")
    assert crawl.turn(fetcher, *map(crawl.deliver, leases)).undelivered == 0
    assert crawl.call("status").counts == [2, 0, 0, 2, 0, 0]


def test_a_link_is_not_seen_if_its_page_cannot_be_handed_on(scripts):
    crawl = Crawl(scripts)
    parser = crawl.join("parse")
    crawl.add("10.0.0.1")
    deliver_all(crawl, crawl.join("fetch"))
    (entry,) = crawl.claim(parser, "parse").entries
    steps = crawl.link("10.0.0.1", "/next"), crawl.parsed(parser, entry)
    scripts.redis.set("trawl:update", "x")
    before = scripts.digest()
    with pytest.raises(redis.ResponseError, match="trawl:update is a string, not a list"):
        crawl.claim(parser, "parse", *steps)
    assert scripts.digest() == before
    scripts.redis.delete("trawl:update")
    crawl.claim(parser, "parse", *steps)
    assert crawl.call("status").counts == [2, 1, 0, 0, 1, 0]


def test_a_write_that_redis_refuses_is_named_and_made_once_it_can_be(scripts):
    crawl = Crawl(scripts)
    scripts.redis.set("trawl:_q:a.test", "x")
    for attempt in (lambda: crawl.add("a.test", 3), lambda: crawl.call("status")):
        with pytest.raises(redis.ResponseError, match="refuses RPUSH on trawl:_q:a.test"):
            attempt()
    scripts.redis.delete("trawl:_q:a.test")
    assert crawl.call("status").counts[:2] == [3, 3]
    check_books(scripts.dump(), [crawl])


def test_an_abandoned_job_leaves_the_backlog(scripts):
    crawl = Crawl(scripts, delay=0)
    parser = crawl.join("parse")
    crawl.add("10.0.0.1", 2)
    deliver_all(crawl, crawl.join("fetch"))
    first = json.loads(crawl.claim(parser, "parse").entries[0])
    crawl.claim(parser, "parse", words("abandon", lease_id=first["seq"], cause="invalid_job"))
    assert crawl.state()["backlog"] == 1000 and scripts.redis.llen("trawl:dead") == 1
    check_books(scripts.dump(), [crawl])


def pause_by_require(crawl, sites):
    """Twenty pages of each site lack a required field."""
    fetcher, parser, updater = map(crawl.join, ("fetch", "parse", "update"))
    for first in range(0, len(sites), 100):
        crawl.add("10.9.9.9")
        deliver_all(crawl, fetcher)
        crawl.claim(parser, "parse", crawl.parsed(parser, *crawl.claim(parser, "parse").entries))
        crawl.claim(updater, "update", crawl.stored(*crawl.claim(updater, "update").entries), *(
            words("missing", site=site, entry=entry_of(f"/{n}"), detail="no price")
            for site in sites[first:first + 100] for n in range(20)))
    return fetcher


def costs(crawl, fetcher):
    """For an idle turn and a status: the calls to Redis, and the size of what they read."""
    found = [crawl.scripts.redis.strlen(crawl.prefix + "_crawl") // 100]
    for act in (lambda: crawl.turn(fetcher), lambda: crawl.call("status")):
        reply = act()
        found += [crawl.scripts.calls, len(getattr(reply, "auto_paused", []))]
    return found


def test_no_call_costs_more_for_the_hosts_that_are_paused(scripts):
    few, many = Crawl(scripts, "few", delay=0), Crawl(scripts, "many", delay=0)
    sites = [f"h{n}.test" for n in range(1000)]
    assert costs(few, pause_by_require(few, sites[:100])) == pytest.approx(
        costs(many, pause_by_require(many, sites)), abs=1)
    status = many.call("status")
    assert len(status.auto_paused) + status.more_auto_paused == 1000
    while many.call("resume_auto_paused"):
        assert scripts.calls < 2000
    assert many.call("status").counts[1] == 20000


def test_a_turn_costs_no_more_for_the_hosts_that_wait_for_one_address(scripts):
    most = {}
    for count, address in ((20, "10.0.0.1"), (1500, "10.0.0.2")):
        crawl = Crawl(scripts, f"c{count}", group=f"g{count}")
        fetcher = crawl.join("fetch")
        crawl.call("links", *(word for n in range(count) for _ in range(6)
                              for word in crawl.link(f"h{n}.test", "/")))
        leases = []
        for n in range(80):
            scripts.now += 32
            leases = crawl.turn(fetcher, *(
                crawl.deliver(lease) if lease.address else
                words("readdress", lease_id=lease.lease_id, address=address)
                for lease in leases)).leases
            most[count] = max(scripts.calls, most[count] if n > 60 else 0)
        assert [lease.address for lease in leases] == [address]
    assert most[1500] <= most[20] + 3


def test_paths_with_a_query_take_bounded_memory_and_a_trap_is_still_counted(scripts):
    crawl = Crawl(scripts, max_query_variants=25)
    for batch in range(30):
        crawl.call("links", *(word for n in range(1000) for word in crawl.link(
            "a.test", "/p?ref=x", path=1000 * batch + n + 2)))
        crawl.call("links", *crawl.link("a.test", "/trap?n", path=1))
    assert scripts.redis.hget("trawl:_tallies", "skipped:query_variants") == "5"
    assert sum(map(scripts.redis.hlen, scripts.redis.keys("trawl:_variants:*"))) <= 10000


def test_the_seen_set_knows_all_of_a_batch_that_splits_it_many_times(scripts):
    crawl = Crawl(scripts)
    links = [crawl.link("a.test", f"/{n}") for n in range(6000)]
    for first, last in ((0, 300), (200, 5000), (0, 6000), (0, 6000)):
        crawl.call("links", *(word for link in links[first:last] for word in link))
    sets = scripts.redis.keys("trawl:_seen:*")
    assert crawl.call("status").counts[0] == sum(map(scripts.redis.scard, sets)) == 6000
    assert {scripts.redis.object("encoding", key) for key in sets} == {"intset"}
