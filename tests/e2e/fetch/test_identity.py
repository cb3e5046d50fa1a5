"""Each request is made as someone: the crawl, a named jar, or one caller's chain."""

import base64
import json
from pathlib import Path

import pytest

from fleet import json_lines, trawl
from servers import Certificate, Dns
from sites import answer, page, redirect

BASIC = "Basic " + base64.b64encode(b"me:hunter2").decode()


def cookies_of(request):
    return sorted(filter(None, (request.header("Cookie") or "").split("; ")))


def accounts(request):
    """/login?NAME logs in as NAME and goes on to /me, which shows whoever is logged in."""
    if request.target.startswith("/login?"):
        return redirect("/me", **{"Set-Cookie": "sid=" + request.target[7:]})
    return page(";".join(cookies_of(request)) or "nobody") if request.target == "/me" else None


def authorized(site):
    return sorted(r.target for r in site.requests if r.header("Authorization"))


@pytest.fixture
def secure_site(serve, tmp_path):
    certificate = Certificate(tmp_path)
    return lambda **options: serve(tls=certificate.context(), **options)


def test_a_seeds_credentials_go_to_no_other_port_or_scheme(crawl, serve, secure_site):
    site, other_tls, plain = secure_site(), secure_site(), serve()
    site.pages["/"] = page("", "/own", other_tls.url("/a"), plain.url("/b"))
    crawl(site.url(), "--bearer-token", "t", "--header", "X-Key: k", "--ca-file", "cert.pem")
    assert authorized(site) == ["/", "/own", "/robots.txt"]
    for other in (other_tls, plain):
        assert len(other.requests) == 2
        assert {(r.header("Authorization"), r.header("X-Key")) for r in other.requests} == {
            (None, None)}


def test_a_hosts_credentials_go_in_clear_text_only_where_a_job_named_it(fleet, serve, secure_site):
    site, other_tls, linked, named = secure_site(), secure_site(), serve(), serve()
    site.pages["/"] = page("", other_tls.url("/a"), linked.url("/b"))
    named.pages["/"] = page("", "/c")
    fleet.config("--host", "127.0.0.1", "bearer-token=t", "header=X-Key: k",
                 "header=Accept-Language: de")
    fleet.start_all(fetcher_args=["--ca-file", "cert.pem"])
    fleet.run(site.url(), named.url())
    fleet.trawl("recrawl")
    fleet.wait()
    assert authorized(other_tls) == ["/a", "/a", "/robots.txt"]
    assert authorized(named) == ["/", "/", "/c", "/c", "/robots.txt"]
    assert len(linked.requests) == 3
    assert {(r.header("Authorization"), r.header("X-Key"), r.header("Accept-Language"))
            for r in linked.requests} == {(None, None, "de")}


def test_a_seeds_redirect_names_no_origin_in_this_round_or_the_next(fleet, serve):
    site = serve(hosts=["127.0.0.1", "127.0.0.2"])
    site.pages.update({"/": redirect(site.url("/home", "127.0.0.2")), "/home": page("", "/more")})
    fleet.config("--host", "127.0.0.2", "bearer-token=t")
    fleet.start_all()
    fleet.run(site.url())
    fleet.trawl("recrawl")
    fleet.wait()
    assert len(site.got("/more")) == 2 and authorized(site) == []


def test_a_credential_for_the_host_replaces_the_one_bound_to_its_seed(crawl, serve):
    site = serve({"/": page()})
    crawl(site.url(), "--bearer-token", "old")
    trawl("config", "--dir", "crawl", "--host", "127.0.0.1", "bearer-token=new")
    trawl("recrawl", "--dir", "crawl")
    assert [r.header("Authorization") for r in site.got("/")] == ["Bearer old", "Bearer new"]


def guarded(then):
    return lambda request: then if request.header("Authorization") == BASIC else answer(status=401)


@pytest.mark.parametrize("command", ["crawl", "push"])
def test_a_login_in_a_seed_serves_its_links_and_later_rounds(fleet, crawl, serve, command):
    site, other = serve(), serve()
    site.pages.update({"/": guarded(page("", "/next", other.url())), "/next": guarded(page())})
    seed = site.url().replace("//", "//me:hunter%32@")
    if command == "crawl":
        crawl(seed)
        trawl("recrawl", "--dir", "crawl")
        records = json_lines(trawl("export", "--dir", "crawl").stdout)
    else:
        fleet.start_all()
        for step in (("push", seed), ("wait",), ("recrawl",), ("wait",)):
            fleet.trawl(*step)
        records = fleet.records()
    assert sorted((r["status"], r["round"]) for r in records) == [(200, 2), (200, 2), (404, 2)]
    assert authorized(other) == [] and "hunter" not in json.dumps(records)


def test_a_login_in_a_pushed_url_serves_its_own_links_and_no_other_job(fleet, serve):
    site, other = serve(), serve()
    site.pages.update({"/": guarded(page("", "/next", other.url())), "/next": guarded(page())})
    fleet.start_all()
    fleet.run(site.url().replace("//", "//me:hunter2@"))
    records = fleet.run(site.url("/next"))
    assert sorted(r["status"] for r in records if r["url"] == site.url("/next")) == [200, 401]
    assert len(other.got()) == 1 and authorized(other) == []


def test_callers_share_no_cookies_with_each_other_or_the_crawl(fleet, serve):
    site = serve({"*": accounts})
    fleet.start_all()
    me = {"url": site.url("/me")}
    assert fleet.ask({"url": site.url("/login?a"), "form": {}})["title"] == "sid=a"
    assert fleet.ask(me)["title"] == "nobody"
    assert fleet.ask({**me, "headers": {"Cookie": "sid=b"}})["title"] == "sid=b"
    fleet.run({"url": site.url("/login?crawl"), "meta": 1}, {**me, "force": True})
    assert fleet.ask(me)["title"] == "nobody"
    assert fleet.ask({**me, "jar": "crawl"})["title"] == "sid=crawl"


def test_a_named_jar_is_shared_over_the_fleet_and_expires(fleet, serve):
    site = serve({"*": accounts, "/two": answer(headers={"Set-Cookie": "theme=dark"})})
    first, *_ = fleet.start_all()
    for name in ("a", "b"):
        fleet.ask({"url": site.url(f"/login?{name}"), "jar": name})
    fleet.ask({"url": site.url("/two"), "jar": "a"})
    first.stop()
    fleet.start("fetcher")
    me = {"url": site.url("/me")}
    assert [fleet.ask({**me, "jar": jar})["title"] for jar in ("a", "b", "c", "crawl")] == [
        "sid=a;theme=dark", "sid=b", "nobody", "nobody"]
    own = fleet.ask({**me, "jar": "a", "headers": {"Cookie": "x=1; sid=own"}})
    assert own["title"] == "sid=own;theme=dark;x=1"
    lifetimes = [fleet.redis.ttl(key) for key in fleet.redis.scan_iter("trawl*:_jar*")]
    assert lifetimes and all(0 < ttl <= 7 * 24 * 3600 for ttl in lifetimes)
    assert "must be 1 to 200" in fleet.ask({**me, "jar": "a b"})["error_detail"]


def test_a_named_jars_cookie_reaches_the_other_hosts_of_its_domain(fleet, serve, running):
    site = serve({"*": accounts, "/in": answer(headers={"Set-Cookie": "sid=a; Domain=shop.test"})})
    dns = running(Dns({"*": ["127.0.0.1"]}))
    fleet.start_all(fetcher_args=["--dns-server", dns.address])
    fleet.ask({"url": site.url("/in", "login.shop.test"), "jar": "a"})
    hosts = [f"{n}.shop.test" for n in "abcdef"] + ["other.test"]
    titles = [fleet.ask({"url": site.url("/me", host), "jar": "a"})["title"] for host in hosts]
    assert titles == ["sid=a"] * 6 + ["nobody"]


def test_the_links_of_a_named_jar_are_crawled_with_it_beside_the_crawls(fleet, serve):
    site = serve({"*": accounts, "/": page("", "/me2"),
                  "/me2": lambda request: page(request.header("Cookie") or "")})
    fleet.start_all()
    fleet.ask({"url": site.url("/login?a"), "jar": "a"})
    records = fleet.run({"url": site.url(), "jar": "a"}, site.url())
    assert sorted(r["title"] or "" for r in records if r["url"].endswith("me2")) == ["", "sid=a"]


def test_a_job_with_a_login_of_its_own_does_not_log_the_crawl_in(fleet, serve):
    site = serve({"*": accounts})
    fleet.start_all()
    fleet.run({"url": site.url("/login?a"), "headers": {"Authorization": "Bearer a"}})
    fleet.run(site.url("/me"))
    assert [cookies_of(request) for request in site.got("/me")] == [["sid=a"], []]


@pytest.mark.slow
@pytest.mark.parametrize("own", [
    {"headers": {"Authorization": "Bearer private"}}, {"headers": {"Range": "bytes=0-3"}},
    {"headers": {"If-None-Match": '"1"'}}, {"jar": "mine"}, {"headers": {"Accept-Language": "de"}}])
@pytest.mark.parametrize("how", ["reply", "force", "round"])
def test_a_job_that_may_get_another_answer_leaves_the_shared_row_alone(fleet, serve, own, how):
    def product(request):
        if request.header("If-None-Match") == '"1"':
            return answer(status=304, type=None)
        return answer(f"<title>{titles.pop(0)}</title>", headers={"ETag": '"1"'})

    titles, site = ["Public", "Private"], serve({"/": product})
    fleet.start_all()
    fleet.run(site.url())
    job = {"url": site.url(), **own}
    if how == "round":
        Path("list.jsonl").write_text(json.dumps(job))
        fleet.trawl("recrawl", "-i", "list.jsonl")
    else:
        fleet.push(job | ({"force": True} if how == "force" else {"reply_to": "trawl:reply:x"}))
    fleet.wait()
    assert site.got()[1].header("If-None-Match") == own.get("headers", {}).get("If-None-Match")
    fleet.trawl("recrawl")
    fleet.wait()
    shared, private = fleet.records()
    assert (shared["title"], shared["status"], shared["change"]) == ("Public", 200, "unchanged")
    assert private["round"] < shared["round"] and len(site.got()) == 3


def test_a_caller_does_not_log_a_logged_in_crawls_page_out(fleet, serve):
    site = serve({"*": accounts, "/in": answer(headers={"Set-Cookie": "sid=crawl"})})
    fleet.start_all()
    fleet.run(site.url("/in"))
    me = {"url": site.url("/me")}
    fleet.ask(me)
    fleet.run(site.url("/me"))
    fleet.ask(me)
    assert [r["title"] for r in fleet.records() if r["url"] == me["url"]] == ["nobody", "sid=crawl"]


@pytest.mark.slow
@pytest.mark.parametrize("path, size", [("/p/{}", 1), ("/", 1), ("/", 150)])
@pytest.mark.parametrize("login", ["job", "page"])
def test_a_flood_of_cookies_does_not_push_the_login_out(crawl, serve, path, size, login):
    def product(request):
        n = request.target[3:]
        return answer(headers={"Set-Cookie": f"viewed_{n}={'x' * size}; Path={path.format(n)}"})

    session = {"Set-Cookie": "s=1"}
    links = "".join(f"<a href=/p/{n}>x</a>" for n in range(400))
    site = serve({"*": product, "/robots.txt": None, "/login": answer(headers=session),
                  "/": answer(links, headers=session if login == "page" else {})})
    job = json.dumps({"url": site.url("/login"), "form": {"a": "b"}})
    crawl(site.url(), *(["--login", job] if login == "job" else []))
    products = [request for request in site.got() if request.target.startswith("/p/")]
    assert len(products) == 400 and all("s=1" in cookies_of(request) for request in products)


def test_a_page_is_asked_for_as_a_browser_asks_and_an_api_is_not(fleet, serve):
    site = serve({"*": page()})
    fleet.start_all()
    fleet.ask({"url": site.url("/page")})
    fleet.ask({"url": site.url("/api"), "json": {}})
    fleet.config(field="n=json:name")
    fleet.ask({"url": site.url("/both")})
    assert [request.header("Accept") for request in site.got()] == [
        "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8", "*/*",
        "text/html,application/json,*/*;q=0.8"]


def test_a_callers_own_pages_are_neither_held_to_require_nor_changes_of_the_crawl(fleet, serve):
    site = serve({"/": answer("<h1>Lamp</h1>"), "/order": page("Thanks"), "/me": page("Ann")})
    fleet.config("field=name=h1", "require=name")
    fleet.start_all()
    fleet.run(site.url())
    fleet.trawl("recrawl")
    replies = [fleet.ask({"url": site.url("/order"), "form": {"sku": "1"}}),
               fleet.ask({"url": site.url("/me"), "jar": "ann"})]
    fleet.wait()
    assert [(reply["error"], reply["change"]) for reply in replies] == [(None, None)] * 2
    assert fleet.dead() == [] and trawl("export", "--store", fleet.store, "--changed").stdout == ""


def test_a_logins_cookie_is_in_its_callers_reply_and_in_no_stored_record(fleet, serve):
    site = serve({"*": answer("", headers=[("Set-Cookie", "sid=s3cret; Path=/")])})
    fleet.config(keep="headers")
    fleet.start_all()
    reply = fleet.ask({"url": site.url("/login"), "form": {"user": "ann"}})
    fleet.config(login=json.dumps({"url": site.url("/session"), "form": {"user": "me"}}))
    records = fleet.run(site.url())
    assert dict(reply["headers"])["Set-Cookie"] == "sid=s3cret; Path=/"
    assert [dict(record["headers"])["Set-Cookie"] for record in records] == ["sid="] * 3
