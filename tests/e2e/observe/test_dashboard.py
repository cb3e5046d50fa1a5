"""The dashboard, in headless Chromium."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from bridges import Bridge
from fleet import PATIENCE, eventually
from sites import Gate, free_port, hang_up, page

pytestmark = pytest.mark.slow

# No name resolves, so Chromium reaches nothing but the address that it is sent to.
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"]
MARKUP = "<img src=x id=planted> & <b>bold</b>"


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or shutil.which("chromium-browser")
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in [*FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]:
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)

    def open(self, url, width=1280, height=900):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.get(url)

    def run(self, script, *args):
        return self.driver.execute_script(script, *args)

    # Rows are replaced as they change, so these find an element and use it in one step.
    def text(self, selector):
        return self.run("const node = document.querySelector(arguments[0]);"
                        "return node?.offsetHeight ? node.innerText : ''", selector)

    def click(self, selector):
        eventually(lambda: self.text(selector))
        self.run("document.querySelector(arguments[0]).click()", selector)

    def shows(self, selector, text):
        return eventually(lambda: text in self.text(selector))

    def submit(self, field, text):
        element = self.driver.find_element(By.ID, field)
        element.clear()
        element.send_keys(text + "\n")

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]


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
