"""What a host sees of a whole fleet."""

import email.utils
import time

import pytest

from fleet import by_url, eventually
from servers import Dns
from sites import Gate, answer, gaps, in_turn, most_at_once, page, redirect, robots

HOSTS = [f"127.0.0.{n}" for n in range(1, 11)]


def slowly(seconds):
    return lambda request: time.sleep(seconds) or page()


def urls(site, count, host=None):
    return [site.url(f"/{n}", host) for n in range(count)]


@pytest.mark.slow
def test_three_fetchers_keep_to_the_connections_and_the_delay_and_reuse_connections(fleet, serve):
    site = serve({"*": slowly(0.02), "/3": redirect("/moved"),
                  "/5": in_turn(answer(status=500), page())})
    fleet.config(delay="5ms", host_connections=3)
    fleet.start_all(fetchers=3)
    fleet.run(*urls(site, 300))
    assert len(site.requests) == 303
    assert most_at_once(site.requests) == 3
    assert min(gaps(site.requests)) >= 0.005
    assert len({request.connection for request in site.requests}) <= 0.05 * 303


def test_the_delay_counts_from_the_end_of_a_request_too(fleet, serve):
    site = serve({"*": slowly(0.05)})
    fleet.config(delay="100ms")
    fleet.start_all(fetchers=2)
    fleet.config(host_connections=1)
    fleet.run(*urls(site, 4))
    pairs = zip(site.requests, site.requests[1:])
    assert min(later.began - earlier.ended for earlier, later in pairs) >= 0.1


def test_the_ports_of_a_host_share_its_semaphore(fleet, serve):
    sites = [serve({"*": slowly(0.01)}) for _ in range(3)]
    fleet.start_all(fetchers=2)
    fleet.run(*(site.url(f"/{n}") for n in range(20) for site in sites))
    assert most_at_once([request for site in sites for request in site.requests]) <= 2


def test_no_host_waits_for_a_slow_one_that_was_queued_first(fleet, serve):
    site = serve({"*": page()}, HOSTS)
    fleet.config("--host", HOSTS[0], "delay=1h")
    fleet.push(*urls(site, 2000), *(url for host in HOSTS[1:] for url in urls(site, 100, host)))
    fleet.start_all(fetcher_args=["--connections", "4"])
    eventually(lambda: fleet.count("done") == 900)
    assert fleet.count("waiting") == 2000 and fleet.count("fetching") == 0


@pytest.mark.parametrize("fetchers, flags, settings", [(3, [], ["max-connections=5"]),
                                                       (1, ["--connections", "5"], [])])
def test_the_fleet_and_each_fetcher_have_limits(fleet, serve, fetchers, flags, settings):
    gate = Gate(slowly(0.005))
    site = serve({"*": gate, "/robots.txt": None}, HOSTS)
    fleet.config(*settings)
    fleet.start_all(fetchers, fetcher_args=flags)
    fleet.push(*(url for host in HOSTS for url in urls(site, 10, host)))
    eventually(lambda: len(site.got()) >= 5)
    gate.open()
    fleet.wait()
    assert most_at_once(site.requests) == 5


@pytest.mark.slow
@pytest.mark.parametrize("own, crawl_delay, least", [("200ms", "0.01", 0.2), ("0", "0.25", 0.25)])
def test_crawl_delay_can_only_slow_the_crawl(fleet, serve, own, crawl_delay, least):
    site = serve({"/robots.txt": robots(f"User-agent: *\nCrawl-delay: {crawl_delay}"), "*": page()})
    fleet.config(delay=own)
    fleet.start_all(fetchers=2)
    fleet.run(*urls(site, 4))
    assert min(gaps(site.requests)) >= least


@pytest.mark.slow
@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("form", ["seconds", "date"])
def test_retry_after_holds_the_whole_host_even_for_a_new_fetcher(fleet, serve, status, form):
    until = []

    def busy(request):
        until.append(int(time.time()) + 2 if form == "date" else time.time() + 1)
        value = email.utils.formatdate(until[0], usegmt=True) if form == "date" else "1"
        return answer(status=status, headers={"Retry-After": value})

    site = serve({"/0": in_turn(busy, page()), "*": page()})
    fleet.config(host_connections=1)
    fetcher, *_ = fleet.start_all()
    fleet.push(*urls(site, 3))
    eventually(site.got)
    fetcher.stop()
    fleet.start("fetcher")
    fleet.wait()
    assert len(site.got()) == 4 and site.got()[1].began >= until[0] - 0.002


def test_a_long_retry_after_is_seconds_and_is_capped(fleet, serve):
    site = serve({"/": in_turn(answer(status=429, headers={"Retry-After": "20200101"}), page())})
    fleet.config(max_retry_after="500ms")
    fleet.start_all()
    assert fleet.run(site.url())[0]["status"] == 200
    assert gaps(site.got())[0] >= 0.5


def test_without_retry_after_the_host_backs_off_further_and_further(fleet, serve):
    site = serve({"*": page(), **{f"/{n}": answer(status=429) for n in range(3)}})
    fleet.config(host_connections=1, backoff="100ms", retries=0)
    fleet.start_all()
    assert len(fleet.run(*urls(site, 200))) == 200  # at 800 ms each, that would not end in time
    assert [gap >= least for gap, least in zip(gaps(site.got()), (.1, .2, .4))] == [True] * 3


@pytest.mark.slow
@pytest.mark.parametrize("robots_setting", ["obey", "ignore"])
def test_a_host_that_goes_down_costs_a_few_probes_and_the_crawl_ends(fleet, serve, robots_setting):
    site = serve({"*": page()})
    fleet.config(robots=robots_setting, max_outage="200ms")
    fleet.start_all(fetchers=2)
    fleet.run(site.url("/first"))
    site.pages["*"] = answer(status=502)
    fleet.push(*urls(site, 500))
    fleet.wait(code=4)
    assert [r["error"] for r in fleet.records()[1:]] == ["http_status"] * 500
    assert len(site.requests) < 40


def test_a_host_that_refuses_connections_is_tried_again_when_it_is_back(fleet, serve):
    site = serve({"*": page()})
    fleet.start_all()
    fleet.run(site.url("/first"))
    site.stop()
    fleet.config(max_outage=0)
    fleet.push(*urls(site, 300))
    fleet.wait(code=4)
    failed = fleet.records()[1:]
    assert {r["error"] for r in failed} == {"connect"} and sum(r["attempts"] for r in failed) < 20
    site.start()
    assert fleet.trawl("retry").stdout == "Queued 300 dead jobs again.\n"
    fleet.wait()
    assert {r["status"] for r in fleet.records()} == {200} and fleet.dead() == []


@pytest.mark.slow
def test_many_broken_pages_do_not_condemn_a_host_that_is_up(fleet, serve):
    site = serve({"*": answer(status=502), "/robots.txt": None, "/good": page()})
    fleet.config(retries=1)
    fleet.start_all()
    assert by_url(fleet.run(*urls(site, 50), site.url("/good")))[site.url("/good")]["status"] == 200
    assert len(site.got()) <= 101 + 10  # Some are probes.


@pytest.mark.slow
def test_rate_replaces_the_default_delay_and_is_never_passed(fleet, serve):
    site = serve({"*": page()})
    assert fleet.config(delay="", rate="100/s").stderr == ""
    fleet.start_all(fetchers=3)
    fleet.run(*urls(site, 300))  # at the default delay, that would not end in time
    starts = [request.began for request in site.requests]
    assert starts[-1] - starts[1] >= 2.9


def test_with_both_rate_and_delay_the_slower_wins_and_a_warning_says_so(fleet, serve):
    site = serve({"*": page()})
    assert "the slower wins, which is delay" in fleet.config(delay="100ms", rate="100/s").stderr
    assert "which is rate" in fleet.config("--host", "127.0.0.1", "rate=5/s").stderr
    fleet.start_all()
    fleet.run(*urls(site, 4))
    assert min(gaps(site.requests)) >= 0.18


def test_a_host_may_have_more_connections_than_the_rest(fleet, serve):
    gate = Gate(page())
    site = serve({"*": gate, "/robots.txt": None}, HOSTS[:2])
    fleet.config("--host", HOSTS[1], "host-connections=6")
    fleet.start_all(fetchers=2)
    fleet.push(*urls(site, 20, HOSTS[0]), *urls(site, 20, HOSTS[1]))
    eventually(lambda: len(site.got()) == 8)
    gate.open()
    fleet.wait()
    assert [most_at_once(site.got(host=host)) for host in site.hosts] == [2, 6]


def test_subdomains_count_as_one_site_under_politeness_key_domain(fleet, serve, running):
    dns = running(Dns({"*": ["127.0.0.1"]}))
    site = serve({"*": slowly(0.005)})
    fleet.config(politeness_key="domain")
    assert "set delay for that" in fleet.trawl("config", "--host", "a.big.test", "delay=1s",
                                               code=2).stderr
    fleet.start_all(fetchers=2, fetcher_args=["--dns-server", dns.address])
    fleet.trawl("pause")
    fleet.push(*(site.url(host=f"s{n}.big.test") for n in range(40)))
    eventually(lambda: fleet.count("waiting"))
    assert "cannot change" in fleet.trawl("config", "politeness-key=host", code=1).stderr
    fleet.trawl("resume")
    fleet.wait()
    assert len(site.requests) == 80 and most_at_once(site.requests) <= 2


def test_an_idle_hosts_state_expires(fleet, serve):
    fleet.start_all()
    fleet.run(serve({"/": page()}).url())
    lasting = {key for key in fleet.redis.keys() if fleet.redis.ttl(key) == -1}
    assert not any("127.0.0.1" in key for key in lasting), lasting
