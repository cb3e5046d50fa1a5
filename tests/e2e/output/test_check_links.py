"""`trawl crawl --check-links` as a step of CI."""

import csv
import shlex
import signal
from pathlib import Path

import pytest

from fleet import BIN, Daemon, eventually, json_lines, trawl
from sites import Gate, answer, free_port, hang_up, page, redirect, robots

FAR = "127.0.0.2"
CHECK = ["--check-links", "--retries", 0, "--allow-net", f"{FAR}/32"]


def report(done):
    """Each heading, without its explanation, and the pages under it."""
    found, pages = {}, None
    for line in done.stdout.splitlines():
        if line.startswith("    linked from "):
            pages.add(line.split()[2])
        else:
            pages = found[line.partition(" (")[0]] = set()
    return found


def findings():
    return json_lines(Path("out.jsonl").read_text())


@pytest.fixture
def check(crawl):
    """Checks a site, and returns each finding as (verdict, reason, URL) with the site left out."""

    def run(site, *args, code=3):
        crawl(site.url(), *CHECK, "-o", "out.jsonl", *args, code=code)
        return {(found["verdict"], found["reason"], found["url"].removeprefix(site.url("")))
                for found in findings()}

    return run


def test_broken_links_are_listed_with_the_pages_that_have_them(crawl, serve):
    site = serve()
    far = serve({"/ok": page("", "/never", site.url("/gone")), "/hop": redirect("/ok2"),
                 "/ok2": page("", "/never")}, hosts=[FAR])
    down = f"http://127.0.0.1:{free_port()}/"
    site.pages.update({
        "/robots.txt": robots("User-agent: *\nDisallow: /private"),
        "/": page("", "/a", "/gone#top", "/moved", "/fine", "/loop", "/login", "/private", down,
                  *map(far.url, ["/ok", "/hop", "/gone"])),
        "/a": answer('<a href=/gone><a rel=nofollow href=/error><img src=/no.png><a href=/no.zip>'),
        "/moved": redirect("/gone"), "/fine": redirect("/a"), "/loop": redirect("/loop"),
        "/error": answer(status=500), "/login": answer(status=403),
    })
    done = crawl(site.url(), *CHECK, code=3)
    home, a = {site.url()}, {site.url("/a")}
    assert report(done) == {
        f"broken 404 {site.url('/gone')}": home | a,
        f"broken 404 {site.url('/moved')} -> {site.url('/gone')}": home,
        f"broken 404 {far.url('/gone')}": home,
        f"broken too_many_redirects {site.url('/loop')}": home,
        f"broken connect {down}": home,
        f"broken 500 {site.url('/error')}": a,
        f"broken 404 {site.url('/no.png')}": a,
        f"broken 404 {site.url('/no.zip')}": a,
        f"unverified 403 {site.url('/login')}": home,
        f"unverified robots {site.url('/private')}": home,
        f"redirected 302 {site.url('/fine')} -> {site.url('/a')}": home,
        f"redirected 302 {far.url('/hop')} -> {far.url('/ok2')}": home,
    }
    assert "Links: 8 broken, 2 unverified, 2 redirected." in done.stderr
    assert sorted(far.targets()) == ["/gone", "/hop", "/ok", "/ok2"]
    assert len(site.got("/gone")) == 1


def test_each_run_starts_fresh_and_unverified_links_do_not_fail_it(check, serve):
    site = serve({"/": page("", "/a", "/busy"), "/busy": answer(status=429)})
    check(site)
    site.pages["/a"] = page()
    assert check(site, code=0) == {("unverified", "429", "/busy")}


def test_a_link_is_reported_however_it_is_spelled(crawl, serve):
    site = serve({"/": page("", "/~gone", "/~ok", "/a"), "/~ok": page(),
                  "/hop": redirect("/%7Eok")})
    site.pages["/a"] = page("", "/hop", "/%7Egone", site.url("/secret").replace("//", "//me:pw@"))
    assert report(crawl(site.url(), "--check-links", code=3)) == {
        f"broken 404 {site.url('/~gone')}": {site.url()},
        f"broken 404 {site.url('/%7Egone')}": {site.url("/a")},
        f"broken 404 {site.url('/secret')}": {site.url("/a")},
        f"redirected 302 {site.url('/hop')} -> {site.url('/%7Eok')}": {site.url("/a")}}


def test_a_broken_seed_is_a_finding_without_a_page(crawl, serve):
    site = serve({"/": page()})
    done = crawl(site.url(), site.url("/gone"), "--check-links", code=3)
    assert done.stdout == f"broken 404 {site.url('/gone')}\n"


def test_a_chain_of_redirects_is_listed_whole_and_does_not_fail_the_check(crawl, serve):
    site = serve({"/": answer('<a href="/1">Old prices</a>'), "/1": redirect("/2", 301),
                  "/2": redirect("/3", 302), "/3": redirect("/4", 308), "/4": page()})
    chain = [site.url(f"/{n}") for n in (1, 2, 3, 4)]
    done = crawl(site.url(), *CHECK, "-o", "out.jsonl")
    assert done.stdout == (f"redirected 301 {' -> '.join(chain)}\n"
                           f'    linked from {site.url()} as "Old prices"\n')
    assert findings() == [
        {"verdict": "redirected", "reason": "301", "url": chain[0], "page": site.url(),
         "text": "Old prices", "element": "a", "status": 200, "redirects": chain[1:],
         "detail": None}]


def test_a_redirect_on_every_page_does_not_bury_a_broken_link(crawl, serve):
    pages = {f"/p{n}": page("", "/old", "/gone") for n in range(12)}
    site = serve({"/": page("", *pages), "/old": redirect("/"), **pages})
    lines = crawl(site.url(), *CHECK, "-o", "out.jsonl", code=3).stdout.splitlines()
    assert len(lines) == 1 + 12 + 1 + 10 + 1 and lines[-1].startswith("    and from 2 more")
    assert len(findings()) == 24


def test_redirects_that_lead_nowhere_are_told_from_those_that_were_not_followed(check, serve):
    site = serve({"/": page("", "/ping", "/pong", "/blank", "/app", "/away"),
                  "/ping": redirect("/pong"), "/pong": redirect("/ping"),
                  "/blank": answer(status=301), "/app": redirect("zoommtg://join"),
                  "/away": redirect("/excluded")})
    assert check(site, "--exclude", "excluded") == {
        ("broken", "too_many_redirects", "/ping"), ("broken", "too_many_redirects", "/pong"),
        ("broken", "301", "/blank"), ("unverified", "not_followed", "/app"),
        ("unverified", "not_followed", "/away")}


def test_a_link_that_only_a_robot_cannot_follow_is_unverified_with_the_reason(check, serve):
    challenge = answer("<title>Just a moment...</title>", 503, {"cf-mitigated": "challenge"})
    far = serve({"/999": b"HTTP/1.1 999 Request denied\r\nContent-Length: 0\r\n\r\n",
                 "/406": answer(status=406), "/451": answer(status=451), "/wall": challenge},
                hosts=[FAR])
    failing = serve({"/robots.txt": answer(status=500), "/": page()}, hosts=[FAR])
    rude = serve({"/robots.txt": hang_up, "/": page()}, hosts=[FAR])
    site = serve({"/": page("", failing.url(), rude.url(), *map(far.url, far.pages))})
    assert check(site, code=0) == {
        ("unverified", "999", far.url("/999")), ("unverified", "406", far.url("/406")),
        ("unverified", "451", far.url("/451")), ("unverified", "503", far.url("/wall")),
        ("unverified", "robots", failing.url()), ("unverified", "host_down", rude.url())}
    details = {found["url"]: found["detail"] for found in findings()}
    assert all(details.values())
    assert details[failing.url()] == "robots.txt: the server answered 500"


def test_a_host_that_never_answers_is_not_waited_for_however_many_links_it_has(check, serve):
    failing = serve({"/robots.txt": answer(status=500)}, hosts=[FAR])
    dead = [f"http://{FAR}:{port}/{n}" for port in [free_port()] for n in range(25)]
    unknown = [failing.url(f"/{n}") for n in range(25)]
    assert check(serve({"/": page("", *dead, *unknown)})) == {
        *(("broken", "connect", url) for url in dead),
        *(("unverified", "robots", url) for url in unknown)}


def test_what_is_no_link_to_a_page_is_neither_requested_nor_reported(check, serve):
    site = serve({"/": answer("""
        <link rel=preconnect href=/cdn><link rel=dns-prefetch href=//>
        <a href="/cdn-cgi/l/email-protection#1a2b">[email protected]</a>
        <a href="mailto:me@example.org">a</a><a href=" JavaScript:void(0)">b</a>
        <a href="tel:1">c</a><a href="java\nscript:go()">d</a><a href="">e</a><a>f</a>
        <img src="data:,"><img src="">
        <!-- <a href=/comment> --><script>'<a href=/script>'</script><form action=/post></form>
        """)})
    assert check(site, "--check-fragments", "on", code=0) == set()
    assert site.targets() == ["/"]


def test_a_templates_placeholder_is_no_broken_link(check, serve):
    site = serve({"/": answer('<template><a href="/p/{{id}}"></a><a href=/gone></a></template>'
                              '<a href="/{{forgotten}}"></a>')})
    assert check(site) == {("broken", "404", "/gone"), ("broken", "404", "/%7B%7Bforgotten%7D%7D")}


def test_canonical_hreflang_css_and_hrefs_that_are_no_urls_are_checked(check, serve):
    far = serve({"/far.css": answer("a {background: url(far.png)}", type="text/css")}, hosts=[FAR])
    site = serve({
        "/": answer(f"""
            <link rel=canonical href=/canonical><link rel=alternate hreflang=de href=/de>
            <link rel=stylesheet href=/a.css><link rel=stylesheet href={far.url('/far.css')}>
            <style>b {{background: url(/style.png)}}</style><p style="background: url(/p.png)">
            <img srcset="/2x.png 2x"><a href="http://">Blog</a><img src="https://a b/">
            <a href="http://skipped:port/">x</a>""", headers={"Link": "</head>; rel=canonical"}),
        "/a.css": answer('@import "b.css"; a {background: url(a.png)}', type="text/css")})
    check(site, "--exclude", "skipped")
    assert {found["verdict"] for found in findings()} == {"broken"}
    home, sheet = site.url(), site.url("/a.css")
    assert {f["url"].removeprefix(site.url("")): (f["reason"], f["page"], f["element"])
            for f in findings()} == {
        "/canonical": ("404", home, "link rel=canonical"), "/de": ("404", home, "link hreflang"),
        "/head": ("404", home, None), "/style.png": ("404", home, None),
        "/p.png": ("404", home, None), "/2x.png": ("404", home, None),
        "/b.css": ("404", sheet, None), "/a.png": ("404", sheet, None),
        far.url("/far.png"): ("404", far.url("/far.css"), None),
        "http://": ("invalid_url", home, "a"), "https://a b/": ("invalid_url", home, "img")}


def test_each_link_has_the_text_that_its_reader_sees(check, serve):
    site = serve({"/": answer(f"""
        <a href=/1>  Caf&eacute;\n <b>au</b>lait <script>x</script></a>
        <a href=/2><img src=/ok.png alt="The logo"></a> <a href=/3 aria-label=Close></a>
        <a href=/4></a> <a href=/4><h2>Title</h2>Teaser</a> <a href=/4>More</a>
        <a href=/5>{"é" * 500}</a> <img src=/6 alt="A lamp"> <a href=/7></a>""",
                              type="text/html; charset=utf-8"), "/ok.png": page()})
    check(site)
    assert [found["text"] for found in findings()] == [
        "Café aulait", "The logo", "Close", "Title Teaser", "é" * 98 + "…", "A lamp", None]


def test_text_stays_text_in_a_terminal_and_in_a_spreadsheet(crawl, serve):
    site = serve({"/": answer('<a href=/a>=cmd|"x", y</a><a href="http://\x1b[2J">\x1b[1mbig</a>')})
    done = crawl(site.url(), *CHECK, "-o", "out.csv", code=3)
    assert "\x1b" not in done.stdout + Path("out.csv").read_text()
    assert r'as "\x1b[1mbig"' in done.stdout
    rows = {row["reason"]: row for row in csv.DictReader(open("out.csv", newline=""))}
    assert rows["404"] == {
        "verdict": "broken", "reason": "404", "url": site.url("/a"), "page": site.url(),
        "text": "'=cmd|\"x\", y", "element": "a", "status": "404", "redirects": "", "detail": ""}
    assert "Wrote 2 findings to out.csv" in done.stderr


def test_findings_go_to_standard_output_and_have_the_chosen_columns(crawl, serve):
    site = serve({"/": page("", "/gone")})
    done = crawl(site.url(), *CHECK, "-o", "-", code=3)
    assert [found["url"] for found in json_lines(done.stdout)] == [site.url("/gone")]
    assert f"broken 404 {site.url('/gone')}" in done.stderr
    site.pages["/gone"] = page()
    crawl(site.url(), *CHECK, "-o", "out.csv", "--columns", "page,url")
    assert Path("out.csv").read_text() == "page,url\n"


@pytest.mark.parametrize("output", [["-o", "out.xlsx"], ["-o", "out.csv", "--columns", "title"]])
def test_an_output_that_cannot_hold_findings_is_refused_before_any_request(crawl, serve, output):
    site = serve()
    assert "a link check writes" in crawl(site.url(), *CHECK, *output, code=2).stderr
    assert site.requests == []


class TestFragments:
    ANCHORS = answer("""<h1 id=intro>x</h1><a name=old></a><p id="café"><p id="a b"><p id="c%20d">
        <svg><g id=drawn></g></svg><h2 id=user-content-install></h2><input name=field>
        <!-- <p id=comment> -->""", type="text/html; charset=utf-8")

    def broken(self, check, site, *args):
        return {url for verdict, reason, url in check(site, "--check-fragments", "on", *args)
                if (verdict, reason) == ("broken", "fragment")}

    def test_they_are_not_checked_unless_asked_for(self, check, serve):
        assert check(serve({"/": page("", "#none", "/a#none"), "/a": page()}), code=0) == set()

    def test_only_those_that_a_browser_would_not_find_are_broken(self, check, serve):
        good = ["intro", "old", "café", "caf%C3%A9", "a b", "a%20b", "c%20d", "c d", "drawn", "",
                "top", "TOP", ":~:text=x", "intro:~:text=x", "install", "L10-L20", "/route",
                "!/route", "tab=2"]
        bad = ["none", "Intro", "field", "comment", "cafe", "lost:~:text=x"]
        links = "".join(f'<a href="/a#{name}">x</a>' for name in good + bad)
        site = serve({"/": answer(links, type="text/html; charset=utf-8"), "/a": self.ANCHORS})
        assert self.broken(check, site) == {f"/a#{name}" for name in bad}
        assert len(findings()) == len(bad) and len(site.got("/a")) == 1

    def test_those_of_the_same_page_are_found_by_its_base(self, check, serve):
        site = serve({"/": answer('<p id=here><a href=#here></a><a href=#none></a><a href=/b></a>'),
                      "/b": answer('<base href=/><p id=own><a href=#here></a><a href=#own></a>')})
        assert self.broken(check, site) == {"/#none", "/#own"}

    def test_they_pass_through_redirects_that_bring_none_of_their_own(self, check, serve):
        site = serve({"/": page("", "/old#intro", "/old#none", "/renamed#was"), "/a": self.ANCHORS,
                      "/old": redirect("/a", 301), "/renamed": redirect("/a#intro", 301)})
        assert check(site, "--check-fragments", "on") == {
            ("broken", "fragment", "/old#none"), ("redirected", "301", "/old"),
            ("redirected", "301", "/renamed")}

    def test_those_of_other_sites_are_checked_but_not_their_own_links(self, check, serve):
        far = serve({"/": answer("<p id=here><a href=#own></a><a href=http://></a>")}, hosts=[FAR])
        site = serve({"/": page("", far.url("/#here"), far.url("/#none"))})
        assert check(site, "--check-fragments", "on") == {("broken", "fragment", far.url("/#none"))}

    def test_there_is_no_alarm_where_the_anchors_cannot_be_known(self, check, serve):
        site = serve({
            "/a.pdf": answer("%PDF-1.4", type="application/pdf"),
            "/a.txt": answer("text", type="text/plain"),
            "/cut": answer("<p>" + "word " * 2000 + "<p id=name>"),
            "/shell": answer("<div id=app></div><script>draw()</script>"),
            "/forward": answer('<meta http-equiv=refresh content="0; url=/a.txt">')})
        site.pages["/"] = page("", *(f"{target}#name" for target in site.pages))
        assert check(site, "--check-fragments", "on", "--max-body", "4KB", code=0) == set()

    def test_exclude_leaves_one_unchecked(self, check, serve):
        site = serve({"/": page("", "#comment-7", "#none")})
        assert self.broken(check, site, "--exclude", "#comment-") == {"/#none"}


def test_an_interrupted_check_reports_what_it_knows_and_says_how_to_go_on(serve, tmp_path):
    gate = Gate(answer("<p id=here>"))
    site = serve({"/": page("", "/gone", "/slow", "/later#here", "/later#none"), "/slow": gate,
                  "/later": answer("<p id=here>")})
    running = Daemon([BIN / "trawl", "crawl", site.url(), *CHECK, "--check-fragments", "on",
                      "--delay", "0", "--host-connections", 1, "-o", "out.jsonl"],
                     tmp_path / "crawl.log", stdout=open("report.txt", "w"))
    try:
        eventually(lambda: site.got("/slow"))
        running.send(signal.SIGINT)
        eventually(lambda: "finishing" in running.log())
        gate.open()
        assert running.process.wait(60) == 130
    finally:
        running.kill()
    all_broken = [site.url("/gone"), site.url("/later#none")]
    assert {found["url"] for found in findings()} <= set(all_broken)
    advice = running.log().splitlines()[-1]
    trawl(*shlex.split(advice.removeprefix("To check the rest: trawl ")), code=3)
    assert [found["url"] for found in findings()] == all_broken
    assert len(site.got("/")) == 1


def test_links_that_were_not_requested_are_counted_and_are_no_findings(crawl, serve):
    site = serve({"/": page("", "/a#none", "/b", "/b#c")})
    done = crawl(site.url(), *CHECK, "--check-fragments", "on", "--max-pages", 1)
    assert done.stdout == ""
    assert "Links: 0 broken, 0 unverified, 0 redirected; 2 excluded or not reached." in done.stderr


def test_a_later_round_keeps_the_links_and_anchors_of_unchanged_pages(check, serve):
    def unchanged(body):
        return lambda request: answer(status=304) if request.header("If-None-Match") else answer(
            body, headers={"ETag": '"1"'})

    site = serve({"/": unchanged('<a href=/a#none>A</a><a href=/b>B</a>'), "/a": unchanged("<p>a"),
                  "/b": page()})
    check(site, "--check-fragments", "on")
    site.pages["/b"] = answer(status=500)
    trawl("recrawl", "--dir", "crawl", "-o", "out.jsonl", code=3)
    assert [(found["reason"], found["text"]) for found in findings()] == [
        ("fragment", "A"), ("500", "B")]
    assert any(request.header("If-None-Match") for request in site.got("/a"))


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_a_store_that_is_used_again_gives_only_the_findings_of_this_check(check, serve, request,
                                                                          kind):
    store = "own.db" if kind == "sqlite" else request.getfixturevalue("postgres").new_database()
    flags = ["--store", store, "--check-fragments", "on"]
    site = serve({"/": page("", "/dropped", "/a#none", "/b"), "/dropped": page("", "/gone"),
                  "/a": page(), "/b": page()})
    assert check(site, *flags) == {("broken", "404", "/gone"), ("broken", "fragment", "/a#none")}
    site.pages.update({"/": page("", "/a#none", "/b"), "/a": answer("<p id=none>"),
                       "/b": answer(status=500)})
    assert check(site, *flags) == {("broken", "500", "/b")}
