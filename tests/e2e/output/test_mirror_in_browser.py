"""A mirror, opened in Chromium from its files once the site is gone, is as the site was."""

import base64
import hashlib
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from browser import Browser
from fleet import eventually
from output.test_warc import responses
from scenarios.manual import PYTHON
from servers import Nginx
from sites import answer, redirect

pytestmark = pytest.mark.slow

TYPES = {".html": "text/html", ".css": "text/css", ".svg": "image/svg+xml"}

# Where each element is and how it looks. Of a URL only its presence counts.
LOOK = """return [...document.querySelectorAll("body, body *")].filter((e) => e.checkVisibility())
  .map((element) => {
    const box = element.getBoundingClientRect(), style = getComputedStyle(element);
    return [element.localName, box.x, box.y, box.width, box.height, element.naturalWidth,
            style.color, style.backgroundColor, style.font, style.backgroundImage !== "none",
            getComputedStyle(element, "::after").content, element.firstChild?.data].join();
  })"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    made = Browser(tmp_path_factory.mktemp("profile"))
    yield made
    made.driver.quit()


def look_of(browser, url, is_ready="true"):
    browser.open(url)
    eventually(lambda: browser.run(f"return Boolean({is_ready})"))
    return browser.run(LOOK)


def local(server, name):
    return Path(f"m/127.0.0.1+{server.port}/{name}").resolve().as_uri()


def svg(width):
    return answer(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="9"/>',
                  type="image/svg+xml")


def test_the_python_manual_looks_the_same_from_the_mirror_and_from_the_archive(
        crawl, serve, browser, tmp_path):
    names = ["tutorial/index.html", "tutorial/venv.html", "howto/logging.html"]
    is_ready = "document.querySelector('#sidebarbutton') && !jQuery.active && jQuery.isReady"
    nginx = Nginx(tmp_path, PYTHON)
    try:
        crawl(nginx.url("/tutorial/"), nginx.url("/howto/logging.html"), "--scope", "prefix",
              "--include", "/tutorial/", "--mirror", "m", "--warc", "warc")
        looks = [look_of(browser, nginx.url("/" + name), is_ready) for name in names]
    finally:
        nginx.stop()
    replay = serve({record["WARC-Target-URI"].removeprefix(nginx.url("")): answer(
        record["payload"], type=TYPES.get(Path(urlsplit(record["WARC-Target-URI"]).path).suffix))
        for record in responses()})
    browser.complaints()
    for name, look in zip(names, looks):
        assert len(look) > 100
        assert look_of(browser, local(nginx, name), is_ready) == look
        assert look_of(browser, replay.url("/" + name), is_ready) == look
    assert browser.complaints() == []
    assert set(replay.targets()) <= set(replay.pages)


def test_an_awkward_page_looks_the_same_and_its_links_work(crawl, serve, browser):
    sheet = b'@charset "koi8-r"; @import "/i/more"; h1::after {content: "\xd6"}'
    digest = base64.b64encode(hashlib.sha256(sheet).digest()).decode()
    site = serve({
        "/": redirect("/d/start"),
        "/d/start": answer("<meta http-equiv=refresh content='0; url=page?id=1'>"),
        "/d/page?id=1": answer(f"""<!DOCTYPE html><base href=/i/><link rel=icon href=small>
            <meta http-equiv=content-security-policy content="default-src 'self' 'unsafe-inline'">
            <link rel=stylesheet href=sheet?v=2 crossorigin integrity=sha256-{digest}>
            <h1 style="background: url(moved)">Café</h1><img srcset="large 2x">
            <picture><source srcset=large><img src=small></picture><iframe src=frame></iframe>
            <p id=said></p><script src=script></script><a href=/d/é#end>next</a>
            """.encode("latin-1"), type="text/html; charset=iso-8859-1"),
        "/i/sheet?v=2": answer(sheet, type="text/css"),
        "/i/more": answer("h1 {color: red} p {background: image-set('large' 1x)}", type="text/css"),
        "/i/script": answer("said.textContent = 'déjà écrit'".encode("latin-1"),
                            type="text/javascript"),
        "/i/small": svg(10), "/i/large": svg(50), "/i/moved": redirect("small"),
        "/i/frame": answer("<img src=small>"), "/d/%C3%A9": answer("<p id=end>The end"),
    })
    crawl(site.url(), "--mirror", "m")
    is_ready = "document.readyState == 'complete' && window.said"
    look = look_of(browser, site.url(), is_ready)
    site.stop()
    browser.complaints()
    assert look_of(browser, Path("m/index.html").resolve().as_uri(), is_ready) == look
    assert (browser.text("h1"), browser.text("#said")) == ("Café", "déjà écrit")
    browser.click("a")
    browser.shows(":target", "The end")
    assert browser.complaints() == []


@pytest.mark.skipif(not shutil.which("chromium-headless-shell"), reason="tests/run installs it")
def test_a_rendered_page_is_copied_as_its_scripts_left_it(crawl, serve, browser):
    site = serve({
        "/": answer("<!DOCTYPE html><link rel=icon href=i><link rel=stylesheet href=s.css><body>"
                    "<script src=app.js></script>"),
        "/app.js": answer("document.body.innerHTML += '<h1>Made</h1><img src=i>'",
                          type="text/javascript"),
        "/s.css": answer("h1 {color: red}", type="text/css"), "/i": svg(10)})
    crawl(site.url(), "--mirror", "m", "--render", "always")
    is_ready = "document.images[0]?.complete"
    look = look_of(browser, site.url(), is_ready)
    site.stop()
    browser.complaints()
    assert look_of(browser, local(site, "index.html"), is_ready) == look
    assert Path(f"m/127.0.0.1+{site.port}/app.js").exists()  # which a plain page may need too
    assert browser.complaints() == []
