"""When pages are fetched: visiting hours, `every`, adaptive revisits, and the forecast."""

import datetime
import json
import time
import zoneinfo

import pytest

from fleet import BIN, Daemon, eventually, trawl
from scenarios.shop import Shop
from sites import Gate, answer, page

pytestmark = pytest.mark.slow


def window(opens, closes, zone="UTC"):
    clock = [datetime.datetime.fromtimestamp(at, zoneinfo.ZoneInfo(zone)) for at in (opens, closes)]
    return f"{clock[0]:%H:%M:%S}-{clock[1]:%H:%M:%S} {zone}"


def iso(at):
    return f"{datetime.datetime.fromtimestamp(at, datetime.timezone.utc):%Y-%m-%dT%H:%M:%S}.000Z"


def test_no_request_starts_outside_the_window_and_status_says_when_it_opens(fleet, serve):
    site = serve({"*": page()}, ["127.0.0.1", "127.0.0.2"])
    fleet.config(delay="20ms")
    fleet.start_all(fetchers=2)
    opens = int(time.time()) + 3
    fleet.config("--host", "127.0.0.1", f"window={window(opens, opens + 2, 'Asia/Kathmandu')}")
    fleet.push(*(site.url(f"/{n}") for n in range(200)), site.url("/free", "127.0.0.2"))
    eventually(lambda: fleet.status()["sleeps_until"] == iso(opens + 86400))
    assert f"sleeping until {iso(opens + 86400)}" in fleet.trawl("status").stdout
    starts = [r.began for r in site.requests if r.host == "127.0.0.1"]
    assert starts and opens <= min(starts) and max(starts) < opens + 2.05
    assert site.got("/free")
    fleet.config("--host", "127.0.0.1", "window=", "delay=0")
    fleet.wait()
    assert len(site.got()) == 201


def test_the_progress_line_says_until_when_it_sleeps(serve, tmp_path):
    site, opens = serve(), int(time.time()) + 7200
    crawl = Daemon([BIN / "trawl", "crawl", site.url(), "--window", window(opens, opens + 60)],
                   tmp_path / "log")
    eventually(lambda: f"sleeping until {iso(opens)}" in crawl.log())
    assert crawl.stop() == 130 and site.requests == []


@pytest.mark.parametrize("text", ["1-6", "25:00-06:00", "Mo-Fr 01:00-06:00", "01:00-01:00",
                                  "01:00-06:00 Europe/Atlantis"])
def test_a_window_that_cannot_be_read_is_refused(text):
    assert "window" in trawl("crawl", "a.test", "--window", text, code=2).stderr


def test_every_starts_each_round_once_across_restarts_and_not_on_an_unfinished_one(fleet, serve):
    gate = Gate(page())
    site = serve({"/": gate})
    fleet.config(every="1s", worker_timeout="2s")
    updaters = fleet.start_all(updaters=3)[2:]
    fleet.push(site.url())
    eventually(lambda: site.got() and time.time() > site.got()[0].began + 2.5)
    assert fleet.status()["round"]["number"] == 1
    gate.open()
    eventually(lambda: len(site.got()) >= 3)
    for updater in updaters:
        updater.kill()
    fleet.start("updater")
    eventually(lambda: len(site.got()) >= 5)
    fleet.config(every="")
    fleet.wait()
    assert fleet.records()[0]["round"] == fleet.status()["round"]["number"] == len(site.got())
    assert len(site.got()) <= time.time() - site.got()[0].began + 1


def test_adaptive_revisits_favour_pages_that_change_and_heed_lastmod(stored, serve):
    def sitemap(request):
        entries = {"/lively": "", "/still": "", "/vouched": "2001-01-01", "/hinted": "2099-01-01"}
        return answer("<urlset>" + "".join(
            f"<url><loc>{site.url(target)}</loc><lastmod>{date}</lastmod></url>"
            for target, date in entries.items()) + "</urlset>", type="text/xml")

    site = serve({"/map.xml": sitemap, "/lively": lambda _: page(time.time()), "*": page()})
    stored.config(every="2s", revisit="adaptive", revisit_min="1s", revisit_max="1h")
    stored.start_all()
    stored.push(site.url("/map.xml"))
    eventually(lambda: len(site.got("/lively")) >= 6)
    stored.config(every="")
    stored.wait()
    visits = {t: len(site.got(t)) for t in ("/vouched", "/still", "/lively", "/hinted")}
    assert 1 == visits["/vouched"] < visits["/still"] < visits["/lively"] <= visits["/hinted"]


def plan(*args):
    return json.loads(trawl("plan", "--json", *args).stdout)


def test_a_plan_needs_no_crawl():
    week = plan("--pages", 1_200_000, "--rate", "4/s", "--window", "01:00-06:00",
                "--deadline", "7d")
    assert week["late"] and week["bottleneck"]["limit"] == "rate"
    assert 16 <= week["seconds"] / 86400 <= 17.5
    assert week["rate_that_fits"] == pytest.approx(1_200_000 / (7 * 5 * 3600))


def test_the_next_round_is_planned_from_the_store_and_a_running_one_from_the_queue(fleet, serve):
    site = serve({"*": Shop(20)}, ["127.0.0.1", "127.0.0.2"])
    site.pages["/robots.txt"] = lambda request: answer(
        "User-agent: *\nCrawl-delay: 0.05" if request.host == "127.0.0.2" else "")
    fleet.start_all()
    fleet.run(*(site.url("/", host) for host in site.hosts))
    following = plan("--redis", fleet.url, "--store", fleet.store)
    assert (following["source"], following["pages"]) == ("store", 42)
    assert (following["bottleneck"]["host"], following["bottleneck"]["limit"]) == (
        "127.0.0.2", "Crawl-delay")

    fleet.config("--host", "127.0.0.1", "rate=1/h", "delay=")
    fleet.config(deadline="2h")
    assert "will miss its deadline" in fleet.trawl("recrawl").stderr
    eventually(lambda: fleet.status()["round"]["done"] == 21)
    running = plan("--redis", fleet.url)
    assert (running["source"], running["pages"], running["late"]) == ("queue", 21, True)
    assert running["seconds"] == pytest.approx(21 * 3600, rel=0.01)
    assert "rate allows 0.000278 pages a second from 127.0.0.1" in fleet.trawl("status").stdout
    assert len(site.got(host="127.0.0.1")) == 21  # it does not hurry to catch up
