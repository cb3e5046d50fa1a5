"""The pace that hosts get, second by second, on a clock that the test sets."""

from collections import Counter
from types import SimpleNamespace

import pytest

from scripts import Crawl, words, written
from sites import gaps, most_at_once, most_in_a_second

ADDRESS = "10.0.0.1"


class Web:
    """Plays each crawl's fetcher, which comes back when it is told to, and the servers."""

    def __init__(self, scripts, *crawls, answer_ms=1):
        self.scripts, self.began, self.answer_ms = scripts, scripts.now, answer_ms
        self.fetchers = [SimpleNamespace(crawl=crawl, id=crawl.join("fetch"), due=scripts.now,
                                         open=[], steps=[]) for crawl in crawls]
        self.requests = []
        self.address_of = lambda site: ADDRESS
        self.result = lambda request: {}

    def seconds(self, at):
        return (at - self.began) / 1000

    def start(self, fetcher, lease):
        if lease.checks_address and lease.address != self.address_of(lease.site):
            return fetcher.steps.append(words("readdress", lease_id=lease.lease_id,
                                              address=self.address_of(lease.site)))
        starts_at = self.scripts.now + lease.start_in_ms
        ends_at = starts_at + self.answer_ms
        request = SimpleNamespace(crawl=fetcher.crawl.name, host=lease.site, lease=lease,
                                  began=self.seconds(starts_at), ended=self.seconds(ends_at),
                                  ends_at=ends_at, was_left_unread=False)
        self.requests.append(request)
        fetcher.open.append(request)
        fetcher.steps += [written(lease)] * (lease.reports_write and not lease.start_in_ms)

    def turn(self, fetcher):
        now, steps, fetcher.steps = self.scripts.now, fetcher.steps, []
        for request in [request for request in fetcher.open if request.ends_at <= now]:
            fetcher.open.remove(request)
            if request.lease.entry[0] == "p":
                steps.append(words("up", site=request.host, origin="h", **self.result(request)))
                steps.append(words("release") + words("lease_result", tried=True,
                                                      lease_id=request.lease.lease_id))
            else:
                steps.append(fetcher.crawl.deliver(request.lease, **{
                    "first_byte_us": self.answer_ms * 1000, **self.result(request)}))
        fetcher.crawl.beat(fetcher.id)
        turn = fetcher.crawl.turn(fetcher.id, *steps, room=1000)
        for lease in turn.leases:
            self.start(fetcher, lease)
        wait_ms = 0 if fetcher.steps else 1000 if turn.wait_ms < 0 else min(turn.wait_ms, 1000)
        fetcher.due = min([now + wait_ms + 0.01, *(request.ends_at for request in fetcher.open)])

    def run(self, seconds):
        """Returns the requests that began in that time."""
        first, until = len(self.requests), self.scripts.now + 1000 * seconds
        while (fetcher := min(self.fetchers, key=lambda each: each.due)).due < until:
            self.scripts.now = max(self.scripts.now, fetcher.due)
            self.turn(fetcher)
        self.scripts.now = until
        return self.requests[first:]


def add_hosts(crawl, count, pages=20):
    for n in range(count):
        crawl.add(f"h{n}.test", pages)


def test_fifty_hosts_on_one_address_get_eight_hosts_pace_in_fair_turns(scripts):
    crawl = Crawl(scripts)
    add_hosts(crawl, 50)
    crawl.add("elsewhere.test", 100)
    web = Web(scripts, crawl)
    web.address_of = lambda site: "10.0.0.2" if site == "elsewhere.test" else ADDRESS
    requests = web.run(10)
    shared = [request for request in requests if request.host != "elsewhere.test"]
    assert most_in_a_second(shared) == 32 and len(shared) >= 300
    assert set(Counter(request.host for request in shared).values()) <= {6, 7}
    assert len(requests) - len(shared) >= 39


def test_slow_hosts_on_one_address_get_eight_hosts_connections(scripts):
    crawl = Crawl(scripts)
    add_hosts(crawl, 50)
    requests = Web(scripts, crawl, answer_ms=900).run(10)
    assert most_at_once(requests) == 16 and len(requests) >= 160
    assert set(Counter(request.host for request in requests).values()) <= {3, 4}


@pytest.mark.parametrize("limits, at_once, in_a_second", [
    ({"ip_connections": 3, "ip_interval": -1}, 3, 6), ({"ip_interval": 200}, 3, 5),
    ({"ip_connections": -1, "ip_interval": -1}, 40, 40)])
def test_the_limits_of_an_address_can_be_set_or_lifted(scripts, limits, at_once, in_a_second):
    crawl = Crawl(scripts, **limits)
    add_hosts(crawl, 20)
    requests = Web(scripts, crawl, answer_ms=600).run(4)
    assert most_at_once(requests) == at_once and most_in_a_second(requests) >= in_a_second
    assert in_a_second == 40 or most_in_a_second(requests) == in_a_second


def test_requests_that_reach_an_address_together_are_made_up_for(scripts):
    crawl = Crawl(scripts)
    fetcher, leases = crawl.join("fetch"), []
    add_hosts(crawl, 40)
    unknown = crawl.turn(fetcher).leases
    steps = [words("readdress", lease_id=lease.lease_id, address=ADDRESS) for lease in unknown]
    for _ in range(20):
        leases += crawl.turn(fetcher, *steps).leases
        scripts.now, steps = scripts.now + 32, []
    assert len(leases) == 16
    assert crawl.turn(fetcher, *map(written, leases), *map(crawl.deliver, leases)).leases == []
    scripts.now += 15 * 31.25 - 1
    assert crawl.turn(fetcher).leases == []
    scripts.now += 1
    assert len(crawl.turn(fetcher).leases) == 1


def test_a_host_and_its_www_twin_share_one_limit_evenly(scripts):
    crawl = Crawl(scripts)
    for site in ("a.test", "www.a.test"):
        crawl.add(site, 100)
    requests = Web(scripts, crawl).run(10)
    assert min(gaps(requests)) >= 0.25 and len(requests) >= 38
    assert set(Counter(request.host for request in requests).values()) <= {19, 20}


def two_crawls(scripts, one, other, answer_ms=1):
    crawls = Crawl(scripts, "one", **one), Crawl(scripts, "other", **other)
    for crawl in crawls:
        crawl.add("a.test", 900)
    return Web(scripts, *crawls, answer_ms=answer_ms)


def of(crawl, requests):
    return [request for request in requests if request.crawl == crawl]


def test_two_crawls_get_the_more_generous_pace_between_them_and_each_keeps_its_own(scripts):
    requests = two_crawls(scripts, {"delay": 100}, {"delay": 1000}).run(10)
    assert min(gaps(requests)) >= 0.1 and len(requests) >= 90
    assert min(gaps(of("other", requests))) >= 1 and len(of("other", requests)) >= 9


def test_two_crawls_with_no_delay_share_the_connections_and_neither_starves(scripts):
    web = two_crawls(scripts, {"delay": 0, "connections": 4}, {"delay": 0, "connections": 1}, 50)
    requests = web.run(5)
    assert (most_at_once(requests), most_at_once(of("other", requests))) == (4, 1)
    assert len(of("other", requests)) >= 40 and len(requests) >= 300


def test_a_rate_in_one_crawl_and_a_delay_in_the_other_do_not_add_up(scripts):
    requests = two_crawls(scripts, {"delay": 0, "interval": 100}, {}).run(5)
    assert 45 <= len(requests) <= 51


def test_crawls_of_different_groups_share_nothing(scripts):
    assert len(two_crawls(scripts, {}, {"group": "apart"}).run(5)) == 40


def test_a_crawl_delay_binds_a_crawl_that_ignores_robots_txt_too(scripts):
    web = two_crawls(scripts, {"reader": "trawl"}, {})
    web.result = lambda request: {"crawl_delay": 1000} if request.lease.entry[0] == "p" else {}
    requests = web.run(12)
    assert min(gaps(requests)) >= 1
    assert min(len(of("one", requests)), len(of("other", requests))) >= 5


def test_a_retry_after_binds_every_crawl(scripts):
    web = two_crawls(scripts, {}, {})
    web.result = lambda request: {"backoff_ms": 5000 * (len(web.requests) == 3), "asked": True}
    requests = web.run(8)
    assert gaps(requests)[2] >= 5 and len(requests) >= 10


def test_the_slots_of_a_crawl_that_died_come_back(scripts):
    dead, living = Crawl(scripts, "dead", delay=0), Crawl(scripts, "living", delay=0)
    for crawl in (dead, living):
        crawl.add(ADDRESS, 5)
    assert len(dead.turn(dead.join("fetch")).leases) == 2
    requests = Web(scripts, living).run(13)
    assert len(requests) == 5 and 12 <= requests[0].began <= 12.3


def test_a_crawl_that_joins_a_host_which_has_borrowed_its_limit_soon_gets_its_turns(scripts):
    first, second = Crawl(scripts, "one"), Crawl(scripts, "other")
    first.add("a.test", 900)
    web = Web(scripts, first, second)
    web.run(4)
    assert scripts.redis.llen("one:_loans") == 1
    second.add("a.test", 900)
    requests = web.run(10)
    assert min(gaps(web.requests)) >= 0.25 and of("other", requests)[0].began <= 4 + 1 + 3
    assert min(len(of("one", requests)), len(of("other", requests))) >= 12


def test_hosts_that_join_an_address_with_a_loan_stay_within_its_rate(scripts):
    crawl = Crawl(scripts)
    crawl.add("first.test", 900)
    web = Web(scripts, crawl)
    web.run(4)
    add_hosts(crawl, 50)
    assert len(web.run(8)) >= 200 and most_in_a_second(web.requests) <= 32


def test_a_busy_fetcher_gets_leases_ahead_of_their_time_and_no_gap_is_shorter_for_it(scripts):
    crawl = Crawl(scripts, least_gap=250)
    add_hosts(crawl, 20, pages=100)
    web = Web(scripts, crawl)
    web.address_of = lambda site: "10.0.1." + site[1:-5]
    requests = web.run(10)
    assert sum(request.lease.start_in_ms > 0 for request in requests) >= 700
    for host in {request.host for request in requests}:
        own = gaps([request for request in requests if request.host == host])
        assert min(own) >= 0.25 and len(own) >= 37


def test_a_crawl_by_domain_shares_each_host_with_a_crawl_by_host(scripts):
    by_domain, by_host = Crawl(scripts, "one", politeness_key=1), Crawl(scripts, "other")
    by_host.add("shop.a.test", 50)
    by_domain.call("links", *(word for n in range(50) for word in words(
        "link", fingerprint=n + 1, site="a.test", entry=f"j0h/shop.a.test /{n}")))
    assert min(gaps(Web(scripts, by_domain, by_host).run(5))) >= 0.25


@pytest.mark.parametrize("bad", [{"failed": True, "first_byte_us": 0}, {"first_byte_us": 1500000}])
def test_a_strained_host_gets_less_and_recovers_step_by_step(scripts, bad):
    crawl = Crawl(scripts)
    crawl.add(ADDRESS, 900)
    web = Web(scripts, crawl)
    web.run(3)
    web.result = lambda request: bad
    assert [round(gap, 1) for gap in gaps(web.run(20))][-3:] == [2, 2, 2]
    web.result = lambda request: {}
    recovery = [round(gap, 2) for gap in gaps(web.run(25))]
    assert list(dict.fromkeys(recovery)) == [2, 1, 0.5, 0.25]


@pytest.mark.parametrize("answer", [
    lambda n: {"failed": n % 10 == 0}, lambda n: {"first_byte_us": 3000000},
    lambda n: {"first_byte_us": 900000 if n > 10 else 1000}])
def test_a_few_broken_pages_or_a_usual_slowness_are_no_strain(scripts, answer):
    crawl = Crawl(scripts)
    crawl.add(ADDRESS, 900)
    web = Web(scripts, crawl)
    web.result = lambda request: answer(len(web.requests))
    assert max(gaps(web.run(20))) < 0.26
