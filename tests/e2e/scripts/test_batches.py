"""Work is gathered into fewer calls, with the same results, and never while something waits."""

import pytest
import redis

from scenarios.model import WITNESS, check_books
from scripts import Crawl, unpacked

SITE = "10.0.0.1"
GOOD = {"sign": WITNESS, "response_us": 30000, "reused": True}


def lease_a_run(crawl, fetcher, rounds):
    """A site has a loan from its third round of leases on."""
    crawl.add(SITE, 100)
    leases = crawl.turn(fetcher).leases
    for _ in range(rounds - 1):
        leases = crawl.turn(fetcher, *(crawl.deliver(lease, **GOOD) for lease in leases)).leases
    assert len(leases) == 4 and len({lease.run_id for lease in leases}) == 1
    return leases


@pytest.mark.parametrize("rounds, is_lent", [(1, False), (4, True)])
def test_one_step_for_a_run_has_the_effect_of_one_for_each_lease(scripts, rounds, is_lent):
    results = []
    for is_joined in (False, True):
        scripts.redis.flushall()
        crawl = Crawl(scripts, delay=0, connections=4)
        fetcher = crawl.join("fetch")
        leases = lease_a_run(crawl, fetcher, rounds)
        assert ("loan_busy" in unpacked(scripts.redis.get("trawl:_site:" + SITE))[0]) == is_lent
        steps = ([crawl.deliver(*leases, bytes=400, **GOOD)] if is_joined else
                 [crawl.deliver(lease, bytes=100, **GOOD) for lease in leases])
        crawl.turn(fetcher, *steps, room=0)
        crawl.turn(fetcher, *steps, room=0)
        results.append(scripts.contents())
    assert results[0] == results[1]


def test_a_run_that_finds_no_room_is_kept_whole_by_its_fetcher(scripts):
    crawl = Crawl(scripts, delay=0, connections=4, max_backlog=15000)
    fetcher = crawl.join("fetch")
    leases = lease_a_run(crawl, fetcher, 4)
    assert crawl.turn(fetcher, crawl.deliver(*leases, **GOOD)).undelivered == 4
    check_books(scripts.dump(), [crawl])
    crawl.call("retire", which=fetcher)
    with pytest.raises(redis.ResponseError, match="lapsed"):
        crawl.turn(fetcher, crawl.deliver(*leases, **GOOD))
    check_books(scripts.dump(), [crawl])


class Pipeline:
    """A crawl whose fetcher always has requests in flight, until its pages run out."""

    def __init__(self, scripts, pages, **settings):
        self.crawl = Crawl(scripts, delay=0, connections=1000, **settings)
        self.redis = scripts.redis
        self.fetcher, self.parser, self.updater = map(self.crawl.join, ("fetch", "parse", "update"))
        self.crawl.add(SITE, pages)
        self.leases = self.crawl.turn(self.fetcher, room=pages).leases

    def parse(self, count, **more):
        crawl, leases, self.leases = self.crawl, self.leases[:count], self.leases[count:]
        crawl.turn(self.fetcher, *map(crawl.deliver, leases), room=0)
        entries = crawl.claim(self.parser, "parse", most=count).entries
        crawl.claim(self.parser, "parse",
                    *(crawl.parsed(self.parser, entry, **more) for entry in entries))

    def store_all(self):
        """Returns for how long the updater then rests."""
        entries = self.crawl.claim(self.updater, "update", most=600).entries
        return self.crawl.claim(self.updater, "update", *map(self.crawl.stored, entries)).rest_ms

    def is_updater_hurried(self):
        return self.redis.exists("trawl:_hurry:update")


@pytest.mark.parametrize("settings, count, more", [
    ({}, 1, {"is_urgent": True}), ({}, 499, {}), ({"max_backlog": 100000}, 20, {})],
    ids=["a caller waits", "a batch is full", "the backlog fills"])
def test_a_busy_updater_rests_until(scripts, settings, count, more):
    pipeline = Pipeline(scripts, 600, **settings)
    pipeline.parse(10)
    assert pipeline.store_all() == 500
    pipeline.parse(1)
    assert not pipeline.is_updater_hurried()
    pipeline.parse(count, **more)
    assert pipeline.is_updater_hurried()
    pipeline.store_all()
    assert not pipeline.is_updater_hurried()


def test_an_updater_rests_neither_after_a_few_pages_nor_before_the_last(scripts):
    pipeline = Pipeline(scripts, 30)
    pipeline.parse(3)
    assert pipeline.store_all() == 0
    pipeline.parse(10)
    assert pipeline.store_all() == 500
    pipeline.parse(17)
    assert pipeline.is_updater_hurried() and pipeline.store_all() == 0


def test_an_updater_does_not_begin_to_rest_while_a_callers_page_waits(scripts):
    pipeline = Pipeline(scripts, 30)
    crawl, updater = pipeline.crawl, pipeline.updater
    pipeline.parse(10)
    pipeline.parse(1, is_urgent=True)
    pipeline.redis.delete("trawl:_hurry:update")  # as the BLPOP that ends a rest does
    entries = crawl.claim(updater, "update", most=10).entries
    assert len(crawl.claim(updater, "update", *map(crawl.stored, entries)).entries) == 1


@pytest.mark.parametrize("queued, is_hurried", [(20, False), (2, True)])
def test_the_parsers_rest_ends_for_a_site_that_is_running_out_of_jobs(scripts, queued, is_hurried):
    crawl = Crawl(scripts, least_gap=250)
    fetcher = crawl.join("fetch")
    crawl.add(SITE, queued)
    crawl.add("10.0.0.2", 20)
    (lease,) = (lease for lease in crawl.turn(fetcher).leases if lease.site == SITE)
    crawl.turn(fetcher, crawl.deliver(lease))
    assert scripts.redis.exists("trawl:_hurry:parse") == is_hurried


def test_the_daemons_hear_whether_one_parser_can_overtake_another(scripts):
    crawl = Crawl(scripts)
    fetcher, parser = crawl.join("fetch"), crawl.join("parse")

    def flags():
        return {crawl.turn(fetcher).may_overtake, crawl.claim(parser, "parse").may_overtake}

    assert flags() == {0}
    other = crawl.join("parse")
    assert flags() == {1}
    crawl.call("retire", which=other)
    crawl.beat(parser)
    assert flags() == {0}
