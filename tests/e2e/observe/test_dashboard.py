"""The dashboard, in headless Chromium."""

import re
import signal

import pytest
from selenium.webdriver.common.keys import Keys

from bridges import Bridge
from fleet import PATIENCE, eventually
from scenarios.outages import FailingSite
from scenarios.shop import Shop
from sites import Gate, answer, free_port, hang_up, page, tree

pytestmark = pytest.mark.slow

MARKUP = "<img src=x id=planted> & <b>bold</b>"
HOSTS = [f"127.0.0.{n}" for n in range(101, 114)]
HOST_NAMES = "#hosts td:first-child"


def queue_on(fleet, hosts, count=3):
    """Has jobs wait on each host, of a crawl that is paused so that none is sent."""
    fleet.trawl("pause")
    before = fleet.count("waiting")
    fleet.push(*(f"http://{host}:{free_port()}/{before}/{n}" for host in hosts
                 for n in range(count)))
    eventually(lambda: fleet.count("waiting") == before + count * len(hosts))


def test_an_operator_watches_and_steers_a_local_crawl(fleet, serve, browser):
    gate = Gate(page("Last"))
    long = "/" + "long" * 100
    site = serve({"/": page(MARKUP.replace("<", "&lt;"), "/rude", long), "/rude": hang_up,
                  long: page("Long" * 100), "/last": gate}, hosts=["127.0.0.1", "127.0.0.2"])
    bridge = Bridge(fleet, site.url(), site.url("/last", "127.0.0.2"), "--delay", "0",
                    "--backoff", "20ms", "--timeout", "10m", command="crawl",
                    place=["--dir", "crawl"])
    browser.open(bridge.url_with_token(), width=360)
    browser.shows("#round", "3 of 4")
    browser.shows("#pages", MARKUP)
    browser.shows("#errors", site.url("/rude"))
    browser.shows("#workers", "updater")
    eventually(lambda: (browser.text("#fetcher b"), browser.text("#dead")) == ("1", "1"))
    assert browser.run("return document.getElementById('planted')") is None
    assert browser.run("return document.querySelectorAll('.chart polyline').length") == 5
    assert browser.run("return document.documentElement.scrollWidth") <= 360

    browser.submit("subject", site.url("/rude"))
    browser.shows("#explanation", "network")

    browser.press("#pause")
    browser.shows("#state", "paused")
    site.pages["/rude"] = page("Mended")
    browser.press("#retry")
    browser.shows("#notice", "Queued 1 dead job again.")
    browser.press("#pause")
    browser.shows("#pages", "Mended")
    assert browser.complaints() == []

    gate.open()
    assert bridge.daemon.process.wait(PATIENCE) == 0
    browser.shows("#ended", "has ended")
    assert "4 of 4" in browser.text("#round") and browser.text("#why") == ""
    assert re.fullmatch(r"Ended at .*\d:\d\d:\d\d, after \d.*", browser.text("#forecast"))
    eventually(browser.complaints)  # The page has found the server gone, and keeps the result.
    assert (browser.text("#state"), browser.text("#outage")) == ("finished", "")


def test_a_local_crawl_that_is_interrupted_shows_as_stopped(fleet, serve, browser):
    bridge = Bridge(fleet, serve({"*": tree(50)}).url("/p/0"), "--delay", "1h", command="crawl",
                    place=["--dir", "crawl"])
    browser.open(bridge.url)
    browser.shows("#hosts", "its delay of 1h")
    bridge.daemon.send(signal.SIGINT)
    bridge.daemon.process.wait(PATIENCE)
    browser.shows("#state", "stopped")
    assert "the same command goes on" in browser.text("#bottleneck")


def test_the_page_asks_for_the_token_and_then_pauses_a_host(fleet, serve, browser):
    fleet.config(delay="1h")
    fleet.start("fetcher")
    fleet.push(*(serve().url(f"/{n}") for n in range(3)))
    browser.open(Bridge(fleet, "--token", "s3cret").url)
    browser.shows("#login", "needs its token")
    browser.submit("token", "wrong")
    browser.shows("#refusal", "not the token")
    assert browser.text("main") == ""
    browser.submit("token", "s3cret")
    browser.shows("#parser.missing", "no parser")

    browser.press("[aria-label='Pause 127.0.0.1']")
    eventually(lambda: fleet.status()["paused_hosts"] == ["127.0.0.1"])
    browser.press("[aria-label='Resume 127.0.0.1']")
    eventually(lambda: fleet.status()["paused_hosts"] == [])


def test_the_printed_url_brings_its_token_along_and_leaves_no_trace_of_it(fleet, browser):
    fleet.config(delay="1h")
    fleet.start("fetcher")
    fleet.push(*(f"http://127.0.0.1:{free_port()}/{n}" for n in range(3)))
    browser.open(Bridge(fleet, "--make-token").url_with_token())
    browser.press("[aria-label='Pause 127.0.0.1']")
    eventually(lambda: fleet.status()["paused_hosts"] == ["127.0.0.1"])
    assert "token" not in browser.driver.current_url


def test_only_web_addresses_become_links(fleet, browser):
    browser.open(Bridge(fleet).url)
    tags = browser.run("return import('./dom.mjs').then(({link}) =>"
                       "arguments[0].map((url) => link(url).tagName))",
                       ["HTTPS://a.test/", "javascript:void('http://')", "data:,x", "//a.test"])
    assert tags == ["A", "SPAN", "SPAN", "SPAN"]


def test_a_click_hits_the_host_that_it_was_aimed_at_however_the_queues_change(fleet, browser):
    fleet.start("fetcher")
    queue_on(fleet, HOSTS)
    browser.open(Bridge(fleet).url)
    aim = browser.point_at(f"[aria-label='Pause {HOSTS[4]}']")
    queue_on(fleet, HOSTS[9:], 50)
    # The next report shortens this heading, which moves all that is below it.
    browser.run("document.getElementById('bottleneck').textContent = 'Long words. '.repeat(50);"
                "scrollBy(0, document.querySelector(arguments[0]).getBoundingClientRect().y + 12"
                " - arguments[1])", f"[aria-label='Pause {HOSTS[4]}']", aim[1])
    eventually(lambda: browser.each("#hosts td:nth-child(2)").count("53") == 4)
    browser.shows("#bottleneck", "paused")
    assert browser.each(HOST_NAMES) == HOSTS
    browser.click_at(*aim)
    assert eventually(lambda: fleet.status()["paused_hosts"]) == [HOSTS[4]]
    browser.mouse("mouseMoved", 0, 0)
    eventually(lambda: browser.each(HOST_NAMES) == HOSTS[9:] + HOSTS[:9])


def test_the_keyboard_keeps_its_row_through_changes_and_through_its_own_action(fleet, browser):
    fleet.start("fetcher")
    queue_on(fleet, HOSTS)
    browser.open(Bridge(fleet).url)
    browser.shows("#hosts", HOSTS[2])
    browser.run("document.querySelector(arguments[0]).focus()", f"[data-subject='{HOSTS[2]}']")
    browser.driver.switch_to.active_element.send_keys(Keys.TAB)
    queue_on(fleet, HOSTS[9:], 50)
    eventually(lambda: browser.each("#hosts td:nth-child(2)").count("53") == 4)
    assert browser.each(HOST_NAMES) == HOSTS
    browser.driver.switch_to.active_element.send_keys(Keys.ENTER)
    eventually(lambda: browser.run("return document.activeElement.ariaLabel")
               == f"Resume {HOSTS[2]}")
    assert fleet.status()["paused_hosts"] == [HOSTS[2]]


def test_every_paused_host_offers_resume_and_any_host_is_found_by_search(everywhere, browser):
    fleet, bridge = everywhere, Bridge(everywhere)
    fleet.start_all()
    queue_on(fleet, [f"127.0.1.{n}" for n in range(1, 61)], 4)
    queue_on(fleet, [*HOSTS, "127.0.2.77"], 1)
    for host in HOSTS:
        assert bridge.post("/pause", host).json == {"paused": True}
    browser.open(bridge.url)
    eventually(lambda: browser.each("#hosts [data-action=resume]") == ["Resume"] * 13)
    assert "Search" in browser.text("#more-hosts") and "127.0.2.77" not in browser.text("#hosts")
    first, second = fleet.status(), fleet.status()
    assert first["paused_count"] == 13 and first["paused_hosts"] == second["paused_hosts"]

    browser.type("host-search", "2.77")
    eventually(lambda: browser.each(HOST_NAMES) == ["127.0.2.77"])
    browser.press("[aria-label='Pause 127.0.2.77']")
    eventually(lambda: fleet.status()["paused_count"] == 14)
    for search, found in [("http://127.0.2.77:1/a", ["127.0.2.77"]), ("*", []), ("%5B", []),
                          ("New.Test", ["new.test"])]:
        hosts = bridge.get(f"/hosts?search={search}").json["hosts"]
        assert [each["host"] for each in hosts] == found


def test_after_a_retry_the_counts_agree_with_the_store(everywhere, serve, browser):
    fleet = everywhere
    site = serve({"*": page(), **{f"/{n}": answer(status=500) for n in range(0, 40, 10)}},
                 hosts=HOSTS[:4])
    fleet.config(retries=0, host_connections=1)
    fleet.start_all()
    fleet.run(*(site.url(f"/{n}", host) for host in HOSTS[:4] for n in range(1, 21)))
    browser.open(Bridge(fleet).url)
    browser.shows("#tallies", "http_status 8")
    site.pages = {"*": page()}
    browser.press("#retry")
    browser.shows("#tallies", "2xx 80")
    browser.shows("#state", "finished")
    assert "Errors" not in browser.text("#tallies") and "5xx" not in browser.text("#tallies")
    assert "80 of 80" in browser.text("#round") and browser.text("#done b") == "80"
    assert len(fleet.records()) == 80


def test_an_invalid_job_shows_what_is_wrong_with_it_and_so_does_a_retry(fleet, browser):
    fleet.start("fetcher")
    fleet.push({"url": "http://127.0.0.1/", "colour": "red"})
    browser.open(Bridge(fleet).url)
    browser.shows("#errors", "colour")
    browser.press("#retry")
    browser.shows("#notice", "Queued 0 dead jobs again. 1 job is invalid")
    assert "colour" in browser.text("#notice") and "colour" in fleet.trawl("retry").stdout


def test_a_frozen_redis_is_named_with_the_age_of_the_numbers(fleet, browser):
    fleet.push(f"http://127.0.0.1:{free_port()}/")
    browser.open(Bridge(fleet).url)
    browser.shows("#state", "running")
    fleet.server.process.send_signal(signal.SIGSTOP)
    try:
        browser.press("#pause")
        assert browser.text("#notice") == "Pausing the crawl…"
        browser.shows("#outage", "Redis")
        assert re.search(r"These numbers are from .*\d:\d\d, \d.* ago", browser.text("#outage"))
    finally:
        fleet.server.process.send_signal(signal.SIGCONT)
    eventually(lambda: browser.text("#outage") == "")


def test_the_state_is_the_true_one_and_a_double_click_is_one_action(fleet, serve, browser):
    browser.open(Bridge(fleet).url)
    browser.shows("#state", "not begun")
    browser.shows("#results", "--store")
    assert fleet.trawl("status").stdout.startswith("trawl: not begun\n")
    assert not fleet.status()["complete"]
    fleet.start_all()
    fleet.run(serve({"/": page()}).url())
    browser.shows("#state", "finished")
    browser.click_at(*browser.point_at("#pause"), clicks=2)
    browser.shows("#pause:not([aria-disabled])", "Resume")
    browser.shows("#state", "finished")
    assert "is paused" in browser.text("#bottleneck")
    browser.run("const button = document.getElementById('pause'); button.click(); button.click()")
    browser.shows("#pause:not([aria-disabled])", "Pause")
    assert browser.run("return performance.getEntriesByType('resource').map(({name}) => name)"
                       ".filter((name) => /pause|resume/.test(name)).length") == 2


def test_a_phone_gets_buttons_for_a_finger_and_every_time_in_its_own_zone(fleet, serve, browser):
    site = serve({"/": page("Home"), "/rude": hang_up})
    fleet.config(field="name=title")
    fleet.start_all()
    fleet.run(site.url(), site.url("/rude"))
    fleet.push({"url": site.url("/later"), "not_before": "2999-01-01T00:00:00Z"})
    fleet.trawl("pause", "127.0.0.1")
    browser.set_zone("Asia/Kolkata")
    browser.open(Bridge(fleet, "--store", fleet.store).url, width=360)
    browser.shows("#hosts", "Resume")
    browser.shows("#results", "Home")
    sizes = browser.run("return [...document.querySelectorAll('button, select')]"
                        ".filter((node) => node.offsetHeight)"
                        ".map((node) => Math.min(node.offsetWidth, node.offsetHeight))")
    assert len(sizes) > 10 and min(sizes) >= 44
    assert browser.run("return document.documentElement.scrollWidth") <= 360
    browser.submit("subject", site.url("/later"))
    browser.shows("#explanation", "05:30:00")
    assert f"{site.url('/later')}: waiting as of" in browser.text("#explanation")
    assert not re.search(r"\dZ", browser.text("main"))


def test_a_host_that_is_down_is_shown_and_then_the_pages_that_it_has_cost(everywhere, running,
                                                                          browser):
    fleet, site = everywhere, running(FailingSite(tree(60), "502", at_request=15))
    fleet.start_all()
    fleet.push(site.url("/p/0"))
    bridge = Bridge(fleet)
    browser.open(bridge.url)
    browser.shows("#gaps", f"{site.url('')}, since")
    assert browser.text("#time-left") == "–"
    assert 'trawl_down_origins{crawl="trawl"} 1' in bridge.get("/metrics").text
    fleet.config(max_outage="0")
    browser.shows("#state", "incomplete")
    missing = fleet.status()["missing_pages"]
    browser.shows("#gaps", f"{missing} pages of 127.0.0.1")
    assert f'trawl_missing_pages{{crawl="trawl"}} {missing}' in bridge.get("/metrics").text
    browser.press("#gaps [data-action=why]")
    browser.shows("#explanation", f"This round lacks {missing} of its pages")
    site.come_back()
    browser.press("#retry")
    browser.shows("#state", "finished")
    eventually(lambda: browser.text("#gaps") == "")
    assert "60 of 60" in browser.text("#round") and "error" not in fleet.status()["tallies"]


def test_a_wall_is_shown_as_one_and_why_names_it_for_each_page_behind_it(fleet, serve, browser):
    site = serve({"*": Shop(30, validator=None)})
    fleet.start_all()
    fleet.run(site.url())
    site.pages["*"] = answer("no", 403)
    fleet.trawl("recrawl")
    browser.open(Bridge(fleet).url)
    browser.shows("#gaps", "blocking")
    browser.shows("#bottleneck", "trawl accept 127.0.0.1")
    assert fleet.status()["down"][0]["wall"]
    for target in "/p/0", "/p/29":
        eventually(lambda: re.search(
            ": waiting\n(.|\n)*held by a wall",
            fleet.trawl("why", site.url(target), "--store", fleet.store).stdout))


def test_links_put_off_learned_traps_and_saved_files_are_shown(stored, serve, browser):
    fleet = stored
    site = serve({"/": page("Home", "/a.zip", "/old.bak", "/nest/"), "/robots.txt": None,
                  "/a.zip": answer(b"PK", type="application/zip"), "*": page("", "more/")})
    fleet.config(exclude="bak$", download="zip$")
    fleet.start_all(fetcher_args=["--files", fleet.folder / "files"])
    fleet.run(site.url())
    bridge = Bridge(fleet, "--store", fleet.store)
    browser.open(bridge.url)
    browser.shows("#gaps", "1 link, because it matches an exclude pattern. To go on, narrow")
    browser.shows("#gaps", "empty pages lead on and on")
    browser.shows("#tallies", "saved as files 1")
    assert 'trawl_files_total{crawl="trawl"} 1' in bridge.get("/metrics").text
    status = fleet.trawl("status").stdout
    assert re.findall(r"files +(\d+) saved", status) == ["1"] and "--deferred" in status
    [saved] = bridge.get("/results?show=files").json["rows"]
    assert saved["file"] in fleet.trawl("why", saved["url"], "--store", fleet.store).stdout


def test_a_page_that_waits_for_a_renderer_is_shown_as_rendering(fleet, serve, browser):
    site = serve({"/": page("Shell")})
    fleet.config(render="always")
    fleet.start_all()
    fleet.push(site.url())
    browser.open(Bridge(fleet).url)
    browser.shows("#renderer.missing", "no renderer")
    assert (browser.text("#renderer b"), browser.text("#parser b")) == ("1", "0")
    browser.submit("subject", site.url())
    browser.shows("#explanation", f"{site.url()}: rendering")
    assert "start trawl-renderer" in browser.text("#explanation")
