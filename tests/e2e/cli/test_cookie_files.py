"""Cookies as browsers, their extensions and other tools export them."""

import http.cookiejar
import json
import urllib.request
from pathlib import Path

import pytest

from fleet import trawl
from servers import Dns
from sites import answer, page

LATER = 4102444800


def cookies_of(request):
    return sorted(filter(None, (request.header("Cookie") or "").split("; ")))


def cookie(name, domain="127.0.0.1", **more):
    return {"domain": domain, "name": name, "value": "1", **more}


def test_a_session_cookie_that_python_saved_is_sent(crawl, serve):
    site = serve({"/login": answer(headers={"Set-Cookie": "sid=abc; HttpOnly"}), "/": page()})
    jar = http.cookiejar.MozillaCookieJar()
    urllib.request.build_opener(urllib.request.ProxyHandler({}),
                                urllib.request.HTTPCookieProcessor(jar)).open(site.url("/login"))
    jar.save("cookies.txt", ignore_discard=True)
    assert "expired" not in crawl(site.url(), "--cookies-file", "cookies.txt").stderr
    assert cookies_of(site.got("/")[0]) == ["sid=abc"]


def test_every_spelling_of_an_expiry_is_read_and_expired_cookies_are_counted(serve):
    site = serve({"/": page()})
    expiries = {"a": "", "b": -1, "c": 0, "d": LATER + 0.5, "old": 1000, "older": -5}
    Path("cookies").write_text("".join(f"127.0.0.1\tFALSE\t/\tFALSE\t{expiry}\t{name}\t1\n"
                                       for name, expiry in expiries.items())
                               + f" 127.0.0.1:{site.port}\tfalse\t\tfalse\t0\te\t\n")
    said = trawl("get", site.url(), "--cookies-file", "cookies").stderr
    assert cookies_of(site.got("/")[0]) == ["a=1", "b=1", "c=1", "d=1", "e="]
    assert "2 of 7 cookies have expired" in said


def test_a_crawl_goes_on_with_a_warning_when_every_cookie_has_expired(crawl, serve):
    site = serve({"/": page()})
    Path("cookies").write_text(json.dumps([cookie("old", expires=1000)]))
    assert "1 of 1 cookies has expired" in crawl(site.url(), "--cookies-file", "cookies").stderr
    assert cookies_of(site.got("/")[0]) == []


def test_json_may_be_pasted_in_a_code_fence_and_have_exponents(serve):
    site = serve({"/": page()})
    Path("cookies").write_text('```json\r\n[{"domain": "127.0.0.1", "name": "a", "value": "1",'
                               ' "expiry": 4.1024448E9}]\r\n```\r\n')
    trawl("get", site.url(), "--cookies-file", "cookies")
    assert cookies_of(site.got("/")[0]) == ["a=1"]


@pytest.mark.parametrize("wrap", [list, lambda cookies: {"origins": [], "cookies": cookies}])
def test_cookies_in_json_keep_to_their_host_path_scheme_and_time(fleet, serve, running, wrap):
    dns = running(Dns({"*": ["127.0.0.1"]}))
    site = serve({"*": page()})
    Path("cookies").write_text("\ufeff\n" + json.dumps(wrap([
        cookie("own", "a.test", path="/", expirationDate=LATER + 0.5, httpOnly=True),
        cookie("dotted", ".A.test", expires=-1, secure=False),
        cookie("wide", "a.test", hostOnly=False, session=True, expirationDate=5),
        cookie("narrow", ".a.test", hostOnly=True, expiry=LATER),
        cookie("quoted", "a.test", value='"x/y"', expires=None),
        cookie("deep", ".a.test", path="/deep"), cookie("safe", ".a.test", secure=True),
        cookie("old", ".a.test", expires=1000.5),
        cookie("older", ".a.test", expires="2001-01-01T00:00:00Z")]), indent=2))
    assert "2 of 9 cookies have expired" in fleet.config("cookies-file=cookies").stderr
    fleet.start_all(fetcher_args=["--dns-server", dns.address])
    sent = []
    for host, path in [("a.test", "/x"), ("www.a.test", "/deep/x"), ("b.test", "/x")]:
        fleet.run(site.url(path, host))
        sent.append(cookies_of(site.got()[-1]))
    assert sent == [["dotted=1", "narrow=1", "own=1", 'quoted="x/y"', "wide=1"],
                    ["deep=1", "dotted=1", "wide=1"], []]


@pytest.mark.parametrize("content, cause", [
    ('[{"domain": "a.test",\n"name": "s", "value": hunter2}]', "line 2, column"),
    ('[{"domain": "a.test", "name": "s", "value": "hunter2', "not valid JSON"),
    ('[\n{"name": "s", "value": "hunter2"}]', "line 2, cookie 1: the cookie has no domain"),
    (json.dumps([cookie("s"), "s=hunter2"]), "cookie 2: a cookie is an object"),
    (json.dumps([cookie("s", value="hunter2\nb.test\tTRUE")]), "control character"),
    (json.dumps([cookie("s", expires="hunter2")]), "expiry"),
    ('{"s": "hunter2"}', 'under "cookies"'), ('{"cookies": []}', "no cookies"),
    ("a.test\tFALSE\t/\tFALSE\ts\thunter2\n", "line 1: the cookie's expiry"),
    ("# mine\ns=hunter2\n", "line 2: not a cookie")])
def test_a_bad_file_gets_its_cause_and_no_cookie_is_shown(serve, content, cause):
    site = serve()
    Path("cookies").write_text(content)
    said = trawl("get", site.url(), "--cookies-file", "cookies", code=2).stderr
    assert cause in said and "hunter2" not in said and site.requests == []
