"""Sitemaps and feeds, as seeds and from robots.txt."""

import gzip
import hashlib

import pytest

from outcomes import by_target, not_taken
from packing import PACKERS, labelled, packed
from sites import answer, page, robots


def urlset(*urls, padding=""):
    entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
    return (f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{padding}{entries}'
            "</urlset>").encode()


def xml(body):
    return answer(body, type="application/xml")


def test_the_content_decides_the_format_whatever_the_name_and_headers(crawl, serve):
    forms = {
        "/plain.xml.gz": lambda to: answer(urlset(to), type="application/gzip"),
        "/packed.xml.gz": lambda to: answer(gzip.compress(urlset(to)), type="text/xml"),
        "/coded.xml.gz": lambda to: packed("gzip", urlset(to), type="application/x-gzip"),
        "/twice.xml.gz": lambda to: packed("gzip", gzip.compress(urlset(to))),
        "/map.php": lambda to: answer(b'\n  <?xml version="1.0"?>' + urlset(to)),
        "/marked": lambda to: answer(b"\xef\xbb\xbf" + urlset(f"\n<![CDATA[{to}]]> "), type=None),
        "/map.txt": lambda to: answer(f"\ufeff{to}\r\n\r\n", type="text/plain"),
        "/map.txt.gz": lambda to: answer(gzip.compress(to.encode()), type=None),
        "/rss": lambda to: xml(f"<rss><channel><item><link>{to}</link></item></channel></rss>"),
        "/atom": lambda to: answer(
            '<feed xmlns="http://www.w3.org/2005/Atom"><entry><link rel="edit" href="/no"/>'
            f'<link href="{to}"/></entry></feed>', type="application/atom+xml"),
    }
    site = serve()
    site.pages.update({name: form(site.url(f"{name}/1")) for name, form in forms.items()})
    crawl(*map(site.url, forms))
    assert sorted(site.targets()) == sorted([*forms, *(f"{name}/1" for name in forms)])


def test_sitemaps_on_reads_those_of_robots_txt_through_an_index(crawl, serve):
    site = serve({"/": page("Home")})
    site.pages["/robots.txt"] = robots(f"sitemap: {site.url('/index')}\nSitemap: /gone.xml\n"
                                       "User-agent: *\nDisallow: /private\n")
    site.pages["/index"] = xml(
        f"<sitemapindex><sitemap><loc>{site.url('/m.gz')}</loc></sitemap></sitemapindex>")
    site.pages["/m.gz"] = answer(gzip.compress(urlset(
        site.url("/a?x=1&amp;y=2"), site.url("/private"), site.url("/far", "127.0.0.2"))))
    assert len(crawl(site.url()).records) == 1
    done = crawl(site.url(), "--fresh", "--sitemaps", "on")
    assert {target: record["status"] for target, record in by_target(done.records).items()} == {
        "/": 200, "/index": 200, "/gone.xml": 404, "/m.gz": 200, "/a?x=1&y=2": 404,
        "/private": None}
    assert not_taken(done) == {"scope": 1}


@pytest.mark.slow
def test_max_body_cuts_a_page_and_not_a_sitemap(crawl, serve):
    noise = "".join(f"<!--{hashlib.sha256(b'%d' % n).hexdigest()}-->" for n in range(5000))
    site = serve()
    for kind, padding in {"noisy": noise, "blank": " " * 300000}.items():
        def body(name):
            return urlset(site.url(f"/{kind}/{name}/1"), padding=padding)
        site.pages[f"/{kind}/plain"] = xml(body("plain"))
        site.pages[f"/{kind}/file"] = answer(gzip.compress(body("file")), type=None)
        site.pages[f"/{kind}/as-html"] = labelled("identity", body("as-html"))
        for coding in PACKERS:
            site.pages[f"/{kind}/{coding}"] = packed(coding, body(coding), type="text/xml")
    maps = list(site.pages)
    for coding in PACKERS:
        site.pages[f"/{coding}"] = packed(coding, f"<html>{noise}".encode())
    records = by_target(crawl(*map(site.url, site.pages), "--max-body", "20000B").records)
    assert [name for name in maps if records[name]["truncated"] or f"{name}/1" not in records] == []
    assert all(records[f"/{c}"]["truncated"] and records[f"/{c}"]["bytes"] <= 20000
               for c in PACKERS)


@pytest.mark.slow
def test_every_sitemap_that_robots_txt_names_is_read(crawl, serve):
    site = serve({"/": page(), "/last": page(), "*": answer("<urlset/>", type="text/xml")})
    site.pages["/1100.xml"] = answer(f"<urlset><url><loc>{site.url('/last')}</loc></url></urlset>",
                                     type="text/xml")
    site.pages["/robots.txt"] = answer(
        "".join(f"Sitemap: {site.url(f'/{n}.xml')}\n" for n in range(1101)), type="text/plain")
    crawl(site.url(), "--sitemaps", "on")
    assert site.got("/last")
