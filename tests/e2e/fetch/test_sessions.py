"""Credentials, cookies and proxies."""

import json
from pathlib import Path

import pytest

from servers import Certificate, Dns, Tunnel
from sites import answer, free_port, page, redirect

HOSTS = ["127.0.0.1", "127.0.0.2"]
SECRETS = {"Authorization": "Bearer hunter2", "Cookie": "s=hunter2", "X-Any": "hunter2"}


def secrets_in(request):
    return {name: value for name, value in request.headers if "hunter2" in value}


@pytest.mark.parametrize("given_by", ["job", "settings"])
def test_credentials_follow_a_redirect_only_within_their_origin(fleet, serve, given_by):
    site, other_port = serve(hosts=HOSTS), serve()
    site.pages.update({"/same": redirect("/end"), "/host": redirect(site.url("/end", HOSTS[1])),
                       "/port": redirect(other_port.url("/end"))})
    if given_by == "settings":
        fleet.config("--host", HOSTS[0], *(f"header={n}: {v}" for n, v in SECRETS.items()))
    fleet.config(keep="timeline,headers")
    daemons = fleet.start_all()
    job = {"headers": {**SECRETS, "Accept": "x/y"}} if given_by == "job" else {}
    for target in ("/same", "/host", "/port"):
        fleet.ask({"url": site.url(target), **job})
    assert secrets_in(site.got("/end", HOSTS[0])[0]) == SECRETS
    for foreign in (site.got("/end", HOSTS[1])[0], other_port.got("/end")[0]):
        assert secrets_in(foreign) == {}
        assert foreign.header("Accept").startswith("x/y" if job else "text/html")
    assert "hunter2" not in json.dumps(fleet.records()) + "".join(d.log() for d in daemons)


def test_a_login_in_a_url_is_sent_and_not_recorded(fleet, serve):
    site = serve({"/": page("", "/next")})
    fleet.start_all()
    records = fleet.run(site.url().replace("//", "//me:hunter%32@"))
    assert site.got("/")[0].header("Authorization") == "Basic bWU6aHVudGVyMg=="
    assert len(records) == 2 and "hunter" not in json.dumps(records)


def test_basic_and_bearer_credentials_go_to_their_own_hosts(fleet, serve):
    site = serve(hosts=[*HOSTS, "127.0.0.3"])
    fleet.config("--host", HOSTS[0], "basic-auth=me:hunter2")
    fleet.config("--host", f"{HOSTS[1]}:{site.port}", "bearer-token=t0ken")
    fleet.start_all()
    fleet.run(*(site.url("/", host) for host in site.hosts))
    assert [site.got("/", host)[0].header("Authorization") for host in site.hosts] == [
        "Basic bWU6aHVudGVyMg==", "Bearer t0ken", None]


def test_trawl_crawl_binds_credentials_to_its_seeds(crawl, serve):
    site = serve(hosts=HOSTS)
    site.pages["/"] = page("", "/near", site.url("/far", HOSTS[1]))
    crawl(site.url(), "--header", "X-Own: 1", "--scope", "any", "--allow-net", "127.0.0.2")
    assert [site.got(target)[0].header("X-Own") for target in ("/near", "/far")] == ["1", None]


def set_cookies(*cookies):
    return answer(headers=[("Set-Cookie", cookie) for cookie in cookies])


def test_a_login_on_one_fetcher_holds_on_the_next_until_the_logout(fleet, serve):
    site = serve({"/login": set_cookies("s=1; HttpOnly", "t=2"),
                  "/logout": set_cookies("s=; Max-Age=0")})
    first, *_ = fleet.start_all()
    fleet.run({"url": site.url("/login"), "form": {"user": "me"}})
    first.stop()
    fleet.start("fetcher")
    fleet.run({"url": site.url("/in"), "headers": {"Cookie": "own=3"}})
    for target in ("/logout", "/out"):
        fleet.run(site.url(target))
    assert sorted(site.got("/in")[0].header("Cookie").split("; ")) == ["own=3", "s=1", "t=2"]
    assert site.got("/out")[0].header("Cookie") == "t=2"


def test_cookies_keep_to_their_domain_path_and_scheme(fleet, serve, running):
    dns = running(Dns({"*": ["127.0.0.1"]}))
    site = serve({"/set": set_cookies("own=1", "wide=1; Domain=a.co.uk", "deep=1; Path=/deep",
                                      "safe=1; Secure", "greedy=1; Domain=co.uk")})
    fleet.start_all(fetcher_args=["--dns-server", dns.address])
    fleet.ask({"url": site.url("/set", "www.a.co.uk"), "jar": "a"})
    sent = []
    for host in ("www.a.co.uk", "x.y.a.co.uk", "b.co.uk"):
        fleet.ask({"url": site.url("/get", host), "jar": "a"})
        sent.append(sorted((site.got()[-1].header("Cookie") or "").split("; ")))
    assert sent == [["own=1", "wide=1"], ["wide=1"], [""]]


@pytest.mark.parametrize("cookies, requests, title", [("on", 2, "In"), ("off", 11, "")])
def test_a_self_redirect_that_sets_a_cookie_is_followed(crawl, serve, cookies, requests, title):
    site = serve({"/a": lambda request: page("In") if request.header("Cookie") == "s=1"
                  else redirect("/a", **{"Set-Cookie": "s=1"})})
    (record,) = crawl(site.url("/a"), "--cookies", cookies).records
    assert (len(site.got()), record["title"] or "") == (requests, title)


def test_a_browsers_cookies_are_imported(crawl, serve):
    site = serve({"/": page()})
    Path("cookies.txt").write_bytes(
        b"\xef\xbb\xbf# Netscape HTTP Cookie File\r\n\r\n"
        b"#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\ts\t1\r\n"
        b"127.0.0.1\tFALSE\t/\tFALSE\t1000\told\t1\r\n.b.test\tTRUE\t/\tFALSE\t0\tother\t1\r\n")
    crawl(site.url(), "--cookies-file", "cookies.txt")
    assert site.got("/")[0].header("Cookie") == "s=1"
    Path("cookies.txt").write_text('[{"name": "s"}]')
    assert "line 1" in crawl(site.url(), "--cookies-file", "cookies.txt", code=2).stderr


def test_http_proxies_take_turns_and_the_guard_still_sees_plain_addresses(fleet, serve):
    proxies = [serve({"*": page("Via")}) for _ in range(2)]
    fleet.config("robots=ignore", *(f"proxy=http://me:pw@127.0.0.1:{p.port}" for p in proxies))
    fleet.start("fetcher", guarded=True)
    fleet.start_all(fetchers=0)
    assert {fleet.ask({"url": f"http://a.test/{n}"})["title"] for n in range(4)} == {"Via"}
    assert sorted(p.targets() for p in proxies) == [["http://a.test/0", "http://a.test/2"],
                                                    ["http://a.test/1", "http://a.test/3"]]
    assert proxies[0].requests[0].header("Proxy-Authorization") == "Basic bWU6cHc="
    assert fleet.ask({"url": "http://127.0.0.2/"})["error"] == "address"


@pytest.mark.parametrize("scheme, asked", [("http", "a.test"), ("socks5h", "a.test"),
                                           ("socks5", "127.0.0.1")])
def test_connect_and_socks5_carry_tls(crawl, serve, running, tmp_path, scheme, asked):
    certificate = Certificate(tmp_path, "DNS:a.test")
    site = serve({"/": page("Through")}, tls=certificate.context())
    tunnel, dns = running(Tunnel()), running(Dns({"a.test": ["127.0.0.1"]}))
    done = crawl(site.url(host="a.test"), "--proxy", f"{scheme}://127.0.0.1:{tunnel.port}",
                 "--ca-file", certificate.path, "--dns-server", dns.address, "--keep", "timeline")
    assert done.records[0]["title"] == "Through" and set(tunnel.asked) == {asked}
    assert bool(dns.asked) == (scheme == "socks5")


def test_a_proxy_that_is_down_is_named_as_the_cause(crawl):
    done = crawl("http://a.test/", "--proxy", f"http://me:hunter2@127.0.0.1:{free_port()}", code=1)
    assert done.records[0]["error"] == "proxy" and "hunter2" not in done.stderr
