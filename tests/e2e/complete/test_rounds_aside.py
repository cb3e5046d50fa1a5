"""Rounds go on around a paused host, a host that is down, and a far-off not_before."""

import pytest

from fleet import eventually, follow_advice, trawl
from scenarios.outages import FailingSite
from sites import tree

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("why", ["paused", "down", "not_before"])
def test_every_goes_on_around_jobs_that_are_set_aside(fleet, serve, running, why):
    good, other = serve({"*": tree(5)}), running(FailingSite(tree(30), hosts=["127.0.0.2"]))
    fleet.start_all()
    fleet.run(good.url("/p/0"), other.url("/p/0"))
    if why == "paused":
        fleet.trawl("pause", "127.0.0.2")
    elif why == "down":
        other.go_down()
    else:
        fleet.push({"url": other.url("/later"), "not_before": "2099-01-01T00:00:00Z"})
    fleet.config(every="1s")
    eventually(lambda: len(good.got("/p/4")) >= 5)
    fleet.config(every="none")
    eventually(lambda: fleet.count("waiting") == (1 if why == "not_before" else 30))
    before = len(other.got())
    fleet.trawl("resume", "127.0.0.2")
    other.come_back()
    if why == "not_before":
        fleet.trawl("cancel", "--all")
    fleet.wait()
    assert why == "not_before" or 30 <= len(other.got()) - before <= 32


def test_a_folders_round_ends_without_its_paused_host_and_says_so(crawl, serve):
    site = serve({"*": tree(5)}, ["127.0.0.1", "127.0.0.2"])
    crawl(*(site.url("/p/0", host) for host in site.hosts))
    trawl("pause", "127.0.0.2", "--dir", "crawl")
    for number in (2, 3):
        done = trawl("recrawl", "--dir", "crawl", code=4)
        assert f"round {number} has begun" in done.stderr
        assert "5 known pages, because of a pause" in done.stderr
    assert [len(site.got(host=host)) for host in site.hosts] == [15, 5]
    trawl("resume", "127.0.0.2", "--dir", "crawl")
    follow_advice(done)
    assert len(site.got(host="127.0.0.2")) == 10
