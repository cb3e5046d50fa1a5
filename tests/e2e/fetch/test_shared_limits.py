"""The limits that hosts and crawls share, as real servers see them, and how they are reported."""

import json
import time
from collections import Counter

import pytest

from fleet import eventually
from servers import Dns
from sites import Gate, answer, gaps, in_turn, most_at_once, most_in_a_second, page, robots

NAMES = [f"h{n}.test" for n in range(50)]


@pytest.fixture
def named(running):
    """A fetcher's flags, by which every name but elsewhere.test is on 127.0.0.1."""
    dns = running(Dns({"*": ["127.0.0.1"], "elsewhere.test": ["127.0.0.2"]}))
    return ["--dns-server", dns.address]


def urls(site, count, *hosts):
    return [site.url(f"/{n}", host) for n in range(count) for host in hosts or [None]]


def bottleneck(fleet):
    return fleet.status()["bottleneck"]["kind"]


def why(fleet, subject):
    return " ".join(fleet.trawl("why", subject).stdout.split())


def plan(fleet):
    return json.loads(fleet.trawl("plan", "--json").stdout)


def two_crawls(fleet, site, count, **settings):
    crawls = [fleet, fleet.beside("other")]
    for crawl in crawls:
        crawl.config(**{"delay": 0, **settings})
        crawl.start_all()
    for crawl in crawls:
        crawl.push(*urls(site, count))
    return crawls


@pytest.mark.slow
def test_fifty_hosts_on_one_address_get_eight_hosts_pace_and_slow_no_other(fleet, serve, named):
    site = serve({"*": lambda request: time.sleep(0.6 * (request.target == "/1")) or page()},
                 ["127.0.0.1", "127.0.0.2"])
    fleet.config(delay="250ms")
    fleet.start_all(fetchers=2, fetcher_args=named)
    fleet.push(*urls(site, 4, *NAMES), *urls(site, 8, "elsewhere.test"))
    eventually(lambda: len(site.got(host="127.0.0.2")) == 8)
    assert len(site.got(host="127.0.0.1")) < 150
    fleet.wait()
    shared = [request for request in site.requests if request.host == "127.0.0.1"]
    turns = Counter(request.host_name() for request in shared[:150])
    assert len(turns) == 50 and sum(count not in (2, 3, 4) for count in turns.values()) <= 5
    assert len(shared) == 250 and most_at_once(shared) <= 16 and most_in_a_second(shared) <= 32


@pytest.mark.parametrize("setting, kind", [("ip-rate=5/s", "ip_rate"),
                                           ("ip-connections=2", "ip_connections")])
def test_status_why_and_plan_name_the_limit_of_an_address(fleet, serve, named, setting, kind):
    site = serve({"*": lambda request: time.sleep(0.1) or page(), "/robots.txt": None})
    fleet.config(setting)
    fleet.start_all(fetcher_args=named)
    fleet.push(*urls(site, 200, *NAMES[:4]))
    name = setting.partition("=")[0]
    eventually(lambda: bottleneck(fleet) == kind)
    eventually(lambda: f"{name} of " in why(fleet, NAMES[0]))
    assert "all hosts on 127.0.0.1" in fleet.trawl("status").stdout
    eventually(lambda: plan(fleet)["bottleneck"]["limit"] == name)


@pytest.mark.slow
def test_a_host_and_its_www_twin_share_one_limit(fleet, serve, named):
    site = serve({"*": page()})
    fleet.config(delay="50ms")
    fleet.start_all(fetchers=2, fetcher_args=named)
    fleet.push(*urls(site, 1000, "a.test", "www.a.test"))
    eventually(lambda: len(site.got()) > 30 and "www. twin" in why(fleet, "a.test"))
    assert min(gaps(site.requests)) >= 0.05
    assert min(Counter(request.host_name() for request in site.got()).values()) >= 5


@pytest.mark.slow
def test_two_crawls_keep_to_one_crawl_delay(fleet, serve):
    site = serve({"*": page(), "/robots.txt": robots("User-agent: *\nCrawl-delay: 0.2")})
    for crawl in two_crawls(fleet, site, 8):
        crawl.wait()
    assert len(site.got()) == 16 and min(gaps(site.got())) >= 0.2


@pytest.mark.slow
def test_a_retry_after_that_one_crawl_gets_binds_the_other(fleet, serve):
    site = serve({"*": page(), "/5": in_turn(answer(status=429, headers={"Retry-After": "2"}),
                                             page())})
    for crawl in two_crawls(fleet, site, 12, delay="100ms"):
        crawl.wait()
    refused = site.got("/5")[0]
    assert min(r.began for r in site.requests if r.began > refused.began) >= refused.ended + 2


@pytest.mark.slow
def test_status_names_the_group_when_another_crawl_takes_turns(fleet, serve):
    site = serve({"*": page()})
    two_crawls(fleet, site, 1000, delay="100ms")
    eventually(lambda: "politeness-group trawl" in fleet.trawl("status").stdout)
    eventually(lambda: "politeness-group trawl" in why(fleet, "127.0.0.1"))
    # If the other crawl has gone first, both answers can come before there is any gap to measure.
    eventually(lambda: len(site.requests) >= 6)
    assert min(gaps(site.requests)) >= 0.1


def test_crawls_of_different_groups_do_not_wait_for_each_other(fleet, serve):
    site, other = serve({"*": Gate(page()), "/robots.txt": None}), fleet.beside("other")
    other.config(delay=0, politeness_group="apart")
    for crawl in (fleet, other):
        crawl.start_all()
        crawl.push(*urls(site, 5))
    eventually(lambda: len(site.got()) == 4)
    site.pages["*"].open()
    fleet.wait()
    assert most_at_once(site.got()) == 4


@pytest.mark.slow
def test_the_slots_of_a_crawl_that_was_killed_come_back(fleet, serve):
    site = serve({"*": page(), "/0": Gate(page()), "/1": Gate(page())})
    doomed = fleet.beside("doomed")
    doomed.config(delay=0, worker_timeout="2s")
    daemons = doomed.start_all()
    doomed.push(*urls(site, 2))
    eventually(lambda: len(site.got()) == 2)
    fleet.start_all()
    fleet.push(*urls(site, 6)[2:])
    eventually(lambda: "politeness-group" in why(fleet, "127.0.0.1"))
    assert len(site.got()) == 2
    for daemon in daemons:
        daemon.kill()
    fleet.wait()
    assert len(fleet.records()) == 4


@pytest.mark.slow
def test_a_host_whose_answers_fail_gets_less_until_they_are_good_again(fleet, serve):
    site = serve({"*": answer(status=500), "/robots.txt": None})
    fleet.config(delay="20ms", retries=0)
    fetcher = fleet.start_all()[0]
    fleet.push(*urls(site, 3000))
    eventually(lambda: bottleneck(fleet) == "strain" and gaps(site.got())[-1] >= 0.16)
    assert "strain" in why(fleet, "127.0.0.1") and plan(fleet)["bottleneck"]["limit"] == "strain"
    site.pages["*"] = page()
    eventually(lambda: bottleneck(fleet) == "delay")
    assert min(gaps(site.requests)) >= 0.02 and "127.0.0.1" in fetcher.log()


def test_behind_a_proxy_why_says_that_the_address_is_unknown(fleet, serve):
    proxy = serve({"*": page()})
    fleet.config(delay="1h", proxy=proxy.url(""), robots="ignore")
    fleet.start_all()
    fleet.push("http://a.test/1", "http://a.test/2")
    eventually(lambda: "its address is unknown" in why(fleet, "a.test"))


@pytest.mark.slow
def test_leases_that_come_ahead_of_their_time_keep_every_gap(fleet, serve):
    site = serve({"*": page()}, [f"127.0.0.{n}" for n in range(1, 41)])
    fleet.config(delay="100ms")
    fleet.start_all()
    assert len(fleet.run(*urls(site, 25, *site.hosts))) == 1000
    assert min(min(gaps(site.got(host=host))) for host in site.hosts) >= 0.1
