"""The dashboard, in headless Chromium."""

import pytest

from bridges import Bridge
from browser import Browser
from fleet import PATIENCE, eventually
from sites import Gate, free_port, hang_up, page

pytestmark = pytest.mark.slow

MARKUP = "<img src=x id=planted> & <b>bold</b>"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    made = Browser(tmp_path_factory.mktemp("chromium"))
    yield made
    made.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    chromium.open("about:blank")
    chromium.complaints()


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

    browser.click("#pause")
    browser.shows("#state", "paused")
    site.pages["/rude"] = page("Mended")
    browser.click("#retry")
    browser.shows("#notice", "Queued 1 dead job again.")
    browser.click("#pause")
    browser.shows("#pages", "Mended")
    assert browser.complaints() == []

    gate.open()
    assert bridge.daemon.process.wait(PATIENCE) == 0
    browser.shows("#outage", "the server does not answer")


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

    browser.click("[aria-label='Pause 127.0.0.1']")
    eventually(lambda: fleet.status()["paused_hosts"] == ["127.0.0.1"])
    browser.click("[aria-label='Resume 127.0.0.1']")
    eventually(lambda: fleet.status()["paused_hosts"] == [])


def test_the_printed_url_brings_its_token_along_and_leaves_no_trace_of_it(fleet, browser):
    fleet.config(delay="1h")
    fleet.start("fetcher")
    fleet.push(*(f"http://127.0.0.1:{free_port()}/{n}" for n in range(3)))
    browser.open(Bridge(fleet, "--make-token").url_with_token())
    browser.click("[aria-label='Pause 127.0.0.1']")
    eventually(lambda: fleet.status()["paused_hosts"] == ["127.0.0.1"])
    assert "token" not in browser.driver.current_url


def test_only_web_addresses_become_links(fleet, browser):
    browser.open(Bridge(fleet).url)
    tags = browser.run("return import('./dom.mjs').then(({link}) =>"
                       "arguments[0].map((url) => link(url).tagName))",
                       ["HTTPS://a.test/", "javascript:void('http://')", "data:,x", "//a.test"])
    assert tags == ["A", "SPAN", "SPAN", "SPAN"]
