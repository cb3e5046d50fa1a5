"""Links are read as a browser reads them."""

import json
import os
from pathlib import Path

import pytest

from fleet import trawl
from outcomes import by_target, not_taken
from servers import Dns
from sites import answer, page, redirect

# The markup of a page at /N/p, and what it leads to. {n} is N, and {origin} the site's.
MARKUP = [
    ('<base href="/{n}/shop/"><a href="item">', ["shop/item"]),
    ('<a href=item></a><base target=_top><BASE HREF="s/x"><base href="/no/">', ["s/item"]),
    ('<a href="caf&eacute;?a=1&amp;b=2&#38;c=3&copy=4">', ["caf%C3%A9?a=1&b=2&c=3&copy=4"]),
    ("<A HREF=a&#x2F;b><a href='c'href=d>", ["a/b", "c"]),
    ('<a href=" \n{origin}/{n}/x\ty\n "><a href="\r\n z ">', ["xy", "z"]),
    ('<a href="?/t/7&flag"><a href="a%252Fb"><a href="a//b?x=%7e&&y=+">',
     ["p?/t/7&flag", "a%252Fb", "a//b?x=%7e&&y=+"]),
    ('<a href="\\{n}\\a\\..\\b"><a href="%2e/c d">', ["b", "c%20d"]),
    ('<meta content="0; URL=\n\'next\'" http-equiv="Refresh">', ["next"]),
    ('<meta http-equiv=refresh content="5,later"><meta http-equiv=refresh content=5>', ["later"]),
    ('<noscript><meta http-equiv=refresh content="0;url=nojs"></noscript><a href=real>',
     ["nojs", "real"]),
    ('<!-- <a href=a> --><script>"<a href=b>"</script><textarea><a href=c></textarea>'
     '<a href="javascript:d"><area href=e><iframe src=f></iframe>', ["e", "f"]),
    ('<base href=d/><link rel=next href=2><link rel="Prev" href=0><link rel=icon href=i>'
     '<link rel=alternate hreflang=de href=de><link rel=alternate type=text/xml href=feed>'
     '<link rel=stylesheet href=s><link rel=preload href=l>', ["d/2", "d/0", "d/de"]),
    ('<a href=x><a href="x#top"><a href=x/><a href="~a"><a href="%7Ea">', ["x", "x/", "~a"]),
]


def test_each_form_of_link_is_requested_exactly_and_once(crawl, serve):
    site = serve()
    for n, (markup, _) in enumerate(MARKUP):
        site.pages[f"/{n}/p"] = answer(markup.format(n=n, origin=site.url("")))
    crawl(*map(site.url, site.pages))
    assert sorted(site.targets()) == sorted(
        f"/{n}/{target}" for n, (_, found) in enumerate(MARKUP) for target in ["p", *found])


# The headers of a page at /N/p, and what they lead to.
HEADERS = [
    ([("Refresh", "0; url=n")], ["n"]),
    ([("refresh", "600,URL = 'n' x")], ["n"]),
    ([("Refresh", "5"), ("Refresh", "soon; url=no")], []),
    ([("Link", "<2>; rel=next")], ["2"]),
    ([("link", '<a,b;c>; title="x, <no>; rel=next"; REL="last prev", <s>; rel=preload'),
      ("Link", "<de>;rel=alternate;hreflang=de,<feed>;rel=alternate")], ["a,b;c", "de"]),
    ([("Link", '<no>; rel=next; anchor="/other", <no>; rel="next nofollow"')], []),
    ([("Link", "<no>; rel=next"), ("Refresh", "0; no2"), ("X-Robots-Tag", "nofollow")], []),
    ([("Link", "<http://elsewhere.invalid/>; rel=next")], []),
]


@pytest.mark.parametrize("body, type", [
    ("", None), ("<base href=/no/>", "text/html"), ("[]", "application/json"),
    ("%PDF-1.7", "application/pdf")])
def test_headers_give_links_whatever_the_body(crawl, serve, body, type):
    site = serve({f"/{n}/p": answer(body, headers=headers, type=type)
                  for n, (headers, _) in enumerate(HEADERS)})
    site.pages["/gone"] = answer(status=404, headers={"Refresh": "0;/no", "Link": "</no>;rel=next"})
    site.pages["/"] = page("", *site.pages)
    done = crawl(site.url())
    assert sorted(site.targets()) == sorted(["/", "/gone", *(
        f"/{n}/{target}" for n, (_, found) in enumerate(HEADERS) for target in ["p", *found])])
    assert not_taken(done) == {"nofollow": 3, "scope": 1}


def test_selectors_and_meta_nofollow_cover_link_elements_and_headers(crawl, serve):
    header = {"Link": "</no1>; rel=next"}
    site = serve({
        "/list": answer("<link rel=next href=/ok><link rel=prev href=/no2>", headers=header),
        "/meta": answer("<meta name=robots content=nofollow><link rel=next href=/no3>",
                        headers=header)})
    Path("crawl.yaml").write_text("rules:\n  - url: /list\n    follow: ['link[rel=next]']\n")
    done = crawl(site.url("/list"), site.url("/meta"), "-f", "crawl.yaml")
    assert sorted(site.targets()) == ["/list", "/meta", "/ok"]
    assert not_taken(done) == {"selector": 2, "nofollow": 2}


def test_spellings_of_a_host_are_one(crawl, serve, running):
    site, dns = serve(), running(Dns({"xn--bcher-kva.test": ["127.0.0.1"]}))
    hosts = ["bücher.test", "xn--bcher-kva.test", "BÜCHER.TEST", "b%C3%BCcher。test"]
    site.pages["/"] = page("", *(site.url(end, host) for host in hosts for end in ("", "/#top")))
    done = crawl(site.url("", hosts[0]), "--dns-server", dns.address)
    assert [record["url"] for record in done.records] == [site.url("/", hosts[1])]
    assert [request.header("Host") for request in site.got()] == [f"{hosts[1]}:{site.port}"]


@pytest.mark.parametrize("flags, reached", [
    ([], ["/a?k=1", "/b", "/c?ref=1"]),
    (["--strip-params", "ref,k"], ["/a?utm_source=x", "/a?UTM_medium=y", "/b;jsessionid=1", "/c"]),
])
def test_parameters_are_stripped_from_links_and_never_from_seeds(crawl, serve, flags, reached):
    seed = "/?utm_source=mail&ref=2"
    site = serve({seed: page("", "/a?utm_source=x&k=1", "/a?k=1&UTM_medium=y", "/b;jsessionid=1",
                             "/c?ref=1")})
    crawl(site.url(seed), *flags)
    assert sorted(site.targets()) == sorted([seed, *reached])


def test_nofollow_is_heeded_in_all_three_forms_unless_robots_is_ignored(crawl, serve):
    site = serve({
        "/rel": answer('<a rel="ugc NoFollow" href=/no1><a rel=nofollow href=/ok1><a href=/ok1>'),
        "/meta": answer('<a href=/no2></a><meta content="noindex,NOFOLLOW" name=Robots>'),
        "/mine": answer('<meta name=trawl content=none><a href=/no3>'),
        "/header": answer("<a href=/no4>", headers=[("X-Robots-Tag", "noarchive"),
                                                    ("x-robots-tag", "trawl: nofollow")]),
        "/theirs": answer('<meta name=otherbot content=nofollow><a href=/ok2>',
                          headers={"X-Robots-Tag": "otherbot: noindex, nofollow"}),
    })
    seeds = list(map(site.url, site.pages))
    assert not_taken(crawl(*seeds)) == {"nofollow": 4}
    assert sorted(site.targets()) == sorted([*site.pages, "/ok1", "/ok2"])
    assert len(crawl(*seeds, "--fresh", "--robots", "ignore").records) == 11


def test_downloads_are_counted_and_with_assets_fetched(crawl, serve):
    site = serve({"/": answer(
        '<img srcset="/w_1,h_2/a.png 1x,/b.png 2x, data:image/gif;base64,AAAA 3x">'
        '<script src=/s.js></script><link rel=stylesheet href=/s.css>'
        '<a href=/all.ZIP><a href="/film.mp4?t=1"><a href=/paper.pdf>')})
    done = crawl(site.url())
    assert (sorted(site.targets()), not_taken(done)) == (["/", "/paper.pdf"], {"download": 2})
    assert set(by_target(crawl(site.url(), "--fresh", "--assets", "on").records)) == {
        "/", "/w_1,h_2/a.png", "/b.png", "/s.js", "/s.css", "/all.ZIP", "/film.mp4?t=1",
        "/paper.pdf"}


def test_location_may_be_relative_or_hold_raw_bytes(crawl, serve):
    site = serve()
    forms = {
        "/caf\xc3\xa9": "/caf%C3%A9", "/caf\xe9?q=\xe9": "/caf%E9?q=%E9", "../up": "/up",
        " /a b\t": "/a%20b", "?only": "/d/4?only", "/part#top": "/part", "\\back": "/back",
        f"//127.0.0.1:{site.port}/net": "/net", "http:same": "/d/same", "/100%": "/100%",
    }
    for n, location in enumerate([*forms, "mailto:a@a.test", "http://[bad"]):
        site.pages[f"/d/{n}"] = redirect(location)
    records = by_target(crawl(*map(site.url, site.pages)).records)
    assert sorted(site.targets()) == sorted([*site.pages, *forms.values()])
    assert [records[target]["location"] for target in site.pages] == [
        *map(site.url, forms.values()), "mailto:a@a.test", "http://[bad"]


def parsed(markup, url, *flags):
    return json.loads(trawl("parse", "-", "--url", url, *flags, input=markup).stdout)


def test_parse_lists_every_web_link_before_scope_and_stripping():
    record = parsed('<title> A\n b</title><a href="/x?utm_id=1#f"><a href=//b.test rel=nofollow>'
                    '<a href="mailto:a@a.test"><a href=a.zip><a href=a.zip>', "http://a.test/d/p")
    assert (record["title"], record["links"]) == (
        "A b", ["http://a.test/x?utm_id=1", "http://b.test/", "http://a.test/d/a.zip"])


def test_parse_shows_next_pages_and_where_a_page_forwards_to():
    markup = "<meta http-equiv=refresh content='0;url=//b.test'><link rel=next href=2>"
    record = json.loads(trawl("parse", "-", "--url", "http://a.test/1", input=markup).stdout)
    assert record["links"] == ["http://b.test/", "http://a.test/2"]
    assert record["location"] == "http://b.test/"


def test_parse_resolves_the_web_platforms_cases():
    folder = os.environ.get("TRAWL_CONFORMANCE_DIR")
    if not folder or not Path(folder, "url").exists():
        pytest.skip("TRAWL_CONFORMANCE_DIR lacks the public test set url")
    path = Path(folder, "url/urltestdata.json")
    by_base = {}
    for case in json.loads(path.read_text()):
        # HTML cannot carry a NUL, and a page's own URL has no credentials.
        if (isinstance(case, dict) and "\0" not in case["input"] and "@" not in str(case["base"])
                and (case["base"] or "").startswith(("http:", "https:"))):
            by_base.setdefault(case["base"], []).append(case)
    assert sum(map(len, by_base.values())) > 150
    for base, cases in by_base.items():
        hrefs = ("".join(f"&#{ord(c)};" if c in '"&\r' else c for c in case["input"])
                 for case in cases)
        markup = "".join(f'<a href="{href}">' for href in hrefs)
        wanted = (case["href"].partition("#")[0] for case in cases
                  if case.get("protocol") in ("http:", "https:"))
        assert parsed(markup, base)["links"] == list(dict.fromkeys(wanted)), base
