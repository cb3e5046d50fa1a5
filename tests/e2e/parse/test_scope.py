"""Which links and redirects are followed."""

import pytest

from fleet import by_url, trawl
from servers import Dns
from sites import answer, page, redirect, robots, tree
from topologies import Cluster


@pytest.fixture
def web(serve, running, crawl):
    """Every name leads to one server. `web.crawl` returns what was fetched, as host and path."""
    dns = running(Dns({"*": ["127.0.0.1"]}))
    site = serve()

    def run(seed, *flags, code=0):
        site.done = crawl(site.at(seed), *site.network, *flags, code=code)
        site.records = site.done.records
        return sorted(r.header("Host").partition(":")[0] + r.target for r in site.got())

    site.at = lambda where: site.url("/" + where.partition("/")[2], where.partition("/")[0])
    site.network = ["--dns-server", dns.address, "--allow-net", "127.0.0.1/32"]
    site.crawl = run
    return site


NEAR = ["a.test/docs/more", "www.a.test/docs/www"]


@pytest.mark.slow
@pytest.mark.parametrize("scope, reached", [
    ("prefix", NEAR),
    ("host", NEAR + ["a.test/docsy"]),
    ("domain", NEAR + ["a.test/docsy", "sub.a.test/docs/sub"]),
    ("any", NEAR + ["a.test/docsy", "sub.a.test/docs/sub", "aa.test/docs/far"]),
])
def test_scope(web, scope, reached):
    links = NEAR + ["a.test/docsy", "sub.a.test/docs/sub", "aa.test/docs/far"]
    web.pages["/docs/start"] = page("", *map(web.at, links), "mailto:a@a.test")
    assert web.crawl("a.test/docs/start", "--scope", scope) == sorted(
        ["a.test/docs/start", *reached])


def test_include_and_exclude_apply_to_links_and_not_to_seeds(web):
    web.pages["/"] = page("", "/p/1", "/q/1", "/p/old", "/other")
    assert web.crawl("a.test/", "--include", "/p/", "--include", "/q/", "--exclude", "old$") == [
        "a.test/", "a.test/p/1", "a.test/q/1"]


@pytest.mark.parametrize("depth, pages", [(0, 1), (1, 11), (2, 111)])
def test_max_depth(crawl, serve, depth, pages):
    site = serve({"*": tree(500)})
    assert len(crawl(site.url("/p/0"), "--max-depth", depth).records) == pages


def test_max_pages_is_exact_across_the_fleet(fleet, serve):
    site = serve({"*": tree(5000)}, hosts=[f"127.0.0.{n}" for n in range(1, 5)])
    fleet.config(max_pages=137)
    fleet.start_all(3, 3, 1)
    assert len(fleet.run(*(site.url("/p/0", host) for host in site.hosts))) == 137
    assert len(site.got()) == 137
    fleet.run(site.url("/late"))
    assert "Queued 0" in fleet.trawl("retry").stdout
    assert [entry["error"] for entry in fleet.dead()] == ["max_pages"]


def test_kept_links_are_absolute_in_page_order_and_each_once(crawl, serve):
    site = serve({"/d/p": page("", "b#top", "//x.test/?utm_source=1", "/d/b", "../a", "tel:1")})
    (record,) = crawl(site.url("/d/p"), "--keep", "links", "--follow", "off").records
    assert record["links"] == [site.url("/d/b"), "http://x.test/?utm_source=1", site.url("/a")]


def test_each_hop_is_a_record_at_the_same_depth_whatever_follow_says(crawl, serve):
    site = serve({"/a": redirect("b", 301), "/b": redirect("/c#x", 307), "/c": page("End", "/d")})
    records = crawl(site.url("/a"), "--follow", "off").records
    assert [(r["url"], r["status"], r["location"], r["depth"]) for r in records] == [
        (site.url("/a"), 301, site.url("/b"), 0), (site.url("/b"), 307, site.url("/c"), 0),
        (site.url("/c"), 200, None, 0)]


def test_a_seed_that_redirects_moves_the_scope(web):
    web.pages.update({"/": redirect(web.at("b.test/home")),
                      "/home": page("", "/next", web.at("a.test/back"))})
    assert web.crawl("a.test/") == ["a.test/", "b.test/home", "b.test/next"]
    assert web.done.stderr.count("its scope moves to b.test\n") == 1


def test_a_link_that_redirects_out_of_scope_is_fetched_and_leads_no_further(web):
    web.pages.update({"/": page("", "/out"), "/out": redirect(web.at("b.test/far")),
                      "/far": page("", "/farther", web.at("a.test/back"))})
    assert web.crawl("a.test/") == ["a.test/", "a.test/out", "b.test/far"]


def test_a_folder_typed_without_its_slash_is_still_the_prefix(web):
    web.pages.update({"/docs": redirect("/docs/"), "/docs/": page("", "a", "/blog")})
    assert web.crawl("a.test/docs", "--scope", "prefix") == [
        "a.test/docs", "a.test/docs/", "a.test/docs/a"]


def test_a_redirect_stops_at_exclude_robots_and_a_page_that_was_seen(crawl, serve):
    site = serve({"/robots.txt": robots("User-agent: *\nDisallow: /private"),
                  "/": page("", "/1", "/2", "/3"), "/1": redirect("/logout"), "/2": redirect("/"),
                  "/3": redirect("/private")})
    crawl(site.url(), "--exclude", "logout")
    assert sorted(site.targets()) == ["/", "/1", "/2", "/3"]


@pytest.mark.slow
@pytest.mark.parametrize("pages", [{"/a": redirect("/a")},
                                   {"/a": redirect("/b"), "/b": redirect("/a")},
                                   {"*": lambda request: redirect(request.target + "x")}],
                         ids=["itself", "each other", "endless"])
def test_a_chain_ends_after_ten_hops(fleet, serve, pages):
    site = serve({**pages, "/robots.txt": None})
    fleet.start_all()
    failed = [r for r in by_url(fleet.run(site.url("/a"))).values() if r["outcome"] == "failed"]
    assert [r["error"] for r in failed] == ["too_many_redirects"]
    assert len(site.got()) == 11 and len(fleet.dead()) == 1


def meta(to, delay=0, more=""):
    return answer(f'<meta http-equiv=refresh content="{delay}; url={to}">{more}')


def header(to, delay=0):
    return answer(headers={"Refresh": f"{delay}; url={to}"}, type=None)


def notice(to):
    return meta(to, 15, f'We have moved to <a href="{to}">a new place</a>.')


@pytest.mark.slow
@pytest.mark.parametrize("forward", [meta, header, notice])
def test_a_seed_that_forwards_moves_the_scope_at_the_same_depth(web, forward):
    web.pages.update({"/": forward("/start"), "/start": forward(web.at("b.test/old")),
                      "/old": redirect("/home"), "/home": page("", "/next", web.at("a.test/back")),
                      "/next": forward(web.at("c.test/far"))})
    assert web.crawl("a.test/", "--max-depth", 2) == [
        "a.test/", "a.test/start", "b.test/home", "b.test/next", "b.test/old"]
    assert sorted(record["depth"] for record in web.records) == [0, 0, 0, 0, 1]
    assert web.done.stderr.count("its scope moves to b.test\n") == 1
    assert "redirects to " + web.at("b.test/old") in trawl(
        "why", "--dir", "crawl", web.at("a.test/start")).stdout
    assert "out of scope" not in trawl("why", "--dir", "crawl", web.at("b.test/unlinked")).stdout


@pytest.mark.slow
@pytest.mark.parametrize("markup", [
    '<meta http-equiv=refresh content="20; url={away}">',
    '<meta http-equiv=refresh content="1800; url={away}">',
    '<noscript><meta http-equiv=refresh content="0; url={away}"></noscript>',
    '<meta http-equiv=refresh content=1><meta http-equiv=refresh content="2; url={away}">',
    '<meta http-equiv=refresh content="0; url=/?utm_source=again#top">',
])
def test_a_page_that_reloads_or_leaves_late_does_not_forward(web, markup):
    web.pages["/"] = answer(markup.format(away=web.at("b.test/")) + "<a href=/more>")
    assert web.crawl("a.test/") == ["a.test/", "a.test/more"]
    assert "scope moves" not in web.done.stderr


def test_with_follow_off_only_a_forward_to_another_host_is_taken(web):
    web.pages.update({"/": meta(web.at("b.test/home")), "/home": meta("/next")})
    assert web.crawl("a.test/", "--follow", "off") == ["a.test/", "b.test/home"]
    assert "scope moves" not in web.done.stderr


def test_forwards_from_host_to_host_end_after_ten_hops(web):
    web.pages.update({f"/{n}": meta(web.at(f"h{n + 1}.test/{n + 1}")) for n in range(20)})
    assert len(web.crawl("h0.test/0")) == 11
    assert [record["error"] for record in web.records if record["error"]] == ["too_many_redirects"]


def test_a_slide_show_is_crawled_once_round(web):
    web.pages.update({f"/{n}": meta(f"/{(n + 1) % 15}", 3) for n in range(15)})
    assert web.crawl("a.test/0") == sorted(f"a.test/{n}" for n in range(15))
    assert not any(record["error"] for record in web.records)


def test_a_forward_takes_no_credentials_to_another_host_and_leaves_a_reply_alone(fleet, serve):
    site = serve(hosts=["127.0.0.1", "127.0.0.2"])
    site.pages.update({"/": header(site.url("/home", "127.0.0.2")), "/home": page()})
    fleet.start_all()
    fleet.run({"url": site.url(), "method": "POST", "body": "a=1", "headers": {"X-Key": "secret"}})
    assert [(r.method, r.target, r.header("X-Key")) for r in site.got()] == [
        ("POST", "/", "secret"), ("GET", "/home", None)]
    assert fleet.ask({"url": site.url()})["url"] == site.url()


def test_a_link_check_goes_on_where_its_seed_forwards_to(web):
    home, about = web.at("b.test/home"), web.at("b.test/about")
    web.pages.update({"/": meta(home, more=f"<a href={home}></a><a href={about}>"),
                      "/home": answer("<link rel=next href=/gone1>"),
                      "/about": answer(headers={"Link": "</gone2>; rel=next"})})
    web.crawl("a.test/", "--check-links", code=3)
    assert f"broken 404 {web.at('b.test/gone1')}\n    linked from {home}" in web.done.stdout
    assert f"broken 404 {web.at('b.test/gone2')}\n    linked from {about}" in web.done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("leads_to", [redirect, meta])
@pytest.mark.parametrize("target", ["a.test/login?next=/docs/", "big.test/shop"])
def test_a_prefix_does_not_widen_by_a_redirect_in_any_round(web, leads_to, target):
    web.pages.update({"/docs/": leads_to(web.at(target)), "/robots.txt": None,
                      "*": page("", "/", "/other")})
    assert web.crawl("a.test/docs/", "--scope", "prefix") == ["a.test/docs/", target]
    assert f"outside the prefix {web.at('a.test/docs/')}, so nothing more" in web.done.stderr
    assert "scope moves" not in web.done.stderr
    trawl("recrawl", "--dir", "crawl", *web.network)
    assert len(web.got()) == 4


def test_a_seed_that_leaves_its_prefix_for_an_excluded_page_is_reported(web):
    web.pages["/docs/"] = redirect("/login?ticket=secret")
    assert web.crawl("a.test/docs/", "--scope", "prefix", "--exclude", "login") == ["a.test/docs/"]
    assert f"redirects to {web.at('a.test/login')}, outside the prefix" in web.done.stderr


def test_a_prefix_follows_its_pages_to_another_host_by_way_of_a_login(web):
    web.pages.update({"/docs/": redirect(web.at("sso.test/a/b/in?to=%2Fdocs%2F")),
                      "/a/b/in?to=%2Fdocs%2F": redirect(web.at("b.test/docs/en/")),
                      "/docs/en/": page("", "../de/", "/blog/")})
    assert web.crawl("a.test/docs/", "--scope", "prefix") == [
        "a.test/docs/", "b.test/docs/de/", "b.test/docs/en/", "sso.test/a/b/in?to=%2Fdocs%2F"]
    assert f"its scope moves to {web.at('b.test/docs/')}\n" in web.done.stderr
    assert "nothing more" not in web.done.stderr


@pytest.fixture
def server(request, tmp_path):
    return Cluster(tmp_path) if getattr(request, "param", None) == "cluster" else None


@pytest.mark.parametrize("server", ["single", pytest.param("cluster", marks=pytest.mark.slow)],
                         indirect=True)
def test_later_rounds_reach_what_a_seed_forwards_to(fleet, serve):
    site = serve(hosts=["127.0.0.1", "127.0.0.2"])
    home, new = site.url("/home", "127.0.0.2"), site.url("/new", "127.0.0.2")
    stub = answer(f"<meta http-equiv=refresh content=0;{home}>", headers={"ETag": '"1"'})
    site.pages["/"] = lambda asked: answer(status=304) if asked.header("If-None-Match") else stub
    site.pages.update({"/home": page(), "/new": page()})
    parser = fleet.start_all()[1]
    assert by_url(fleet.run({"url": site.url(), "meta": {"sku": 1}}))[home]["meta"] == {"sku": 1}
    assert "its scope moves to 127.0.0.2" in parser.log()
    site.pages["/home"] = page("", "/new")
    fleet.trawl("recrawl")
    fleet.wait()
    assert {r["url"]: r["round"] for r in fleet.records()} == {site.url(): 2, home: 2, new: 2}


def test_the_lines_about_scopes_are_bounded(fleet, serve):
    site = serve({"*": page()}, hosts=["127.0.0.1", "127.0.0.2"])
    site.pages.update({f"/{n}": redirect(site.url(f"/to{n}", "127.0.0.2")) for n in range(50)})
    parser = fleet.start_all()[1]
    fleet.run(*(site.url(f"/{n}") for n in range(50)))
    parser.stop()
    assert parser.log().count("its scope moves to") == 20
    assert "left out 30 more lines about scopes that moved" in parser.log()
