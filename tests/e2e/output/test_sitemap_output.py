"""`-o FILE.xml` writes the pages that a search engine should index."""

import time
import xml.etree.ElementTree as ElementTree
from email.utils import formatdate
from pathlib import Path

import pytest

from fleet import by_url, trawl
from scenarios.release import unpack
from sites import answer, free_port, page, redirect

SPACE = "{http://www.sitemaps.org/schemas/sitemap/0.9}"


def listed(path="sitemap.xml"):
    """Each URL of a sitemap, with its lastmod."""
    root = ElementTree.parse(path).getroot()
    assert root.tag == SPACE + "urlset"
    found = {url.findtext(SPACE + "loc"): url.findtext(SPACE + "lastmod") for url in root}
    assert len(found) == len(root)
    return found


def titled(title, head="", **headers):
    return answer(f"<title>{title}</title>{head}<p>{title}", headers=headers)


def canonical(href):
    return f'<link rel=canonical href="{href}">'


def with_home(site):
    site.pages["/"] = page("Home", *site.pages)
    return site


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_only_good_canonical_indexable_pages_are_listed(crawl, serve, request, kind):
    store = "own.db" if kind == "sqlite" else request.getfixturevalue("postgres").new_database()
    far = serve({"/": titled("Far")}, hosts=["127.0.0.2"])
    site = with_home(serve({
        "/plain": titled("Plain"), "/own": titled("Own", canonical("own#top")),
        "/based": titled("Based", "<base href=/other/>" + canonical("../based")),
        "/~spelled": titled("Spelled", canonical("/%7Espelled")),
        "/variant": titled("Variant", canonical("/plain")),
        "/by-header": titled("By header", Link="</plain>; rel=canonical"),
        "/meta": titled("Meta", "<meta name=robots content=noindex>"),
        "/header": titled("Header", **{"X-Robots-Tag": "none"}),
        "/gone": None, "/error": answer("oops", 500), "/moved": redirect("/plain"),
        "/away": redirect(far.url()), "/empty": answer(),
        "/forward": titled("Forward", '<meta http-equiv=refresh content="0; url=/plain">'),
        "/a.css": answer("a {}", type="text/css"), "/a.json": answer("{}", type="application/json"),
        "/form": lambda request: titled("Posted") if request.method == "POST" else None}))
    Path("jobs.jsonl").write_text(f'{{"url": "{site.url("/form")}", "form": {{"a": "b"}}}}\n')
    done = crawl(site.url(), "-i", "jobs.jsonl", "--retries", 0, "--allow-net", "127.0.0.2/32",
                 "--store", store, "-o", "sitemap.xml")
    assert list(listed()) == [site.url(to) for to in ["/", "/based", "/own", "/plain", "/~spelled"]]
    assert far.got("/") and {request.method for request in site.got("/form")} == {"GET", "POST"}
    assert "2 with noindex, 2 with another canonical URL." in done.stderr
    assert "Wrote 5 URLs to sitemap.xml" in done.stderr


def test_an_ordinary_crawl_can_be_exported_as_one(crawl, serve):
    site = with_home(serve({"/a": titled("A"), "/no": titled("No", canonical("/a"))}))
    crawl(site.url())
    trawl("export", "--dir", "crawl", "-o", "out/sitemap.xml")
    assert list(listed("out/sitemap.xml")) == [site.url(), site.url("/a")]
    printed = trawl("export", "--dir", "crawl", "--format", "xml").stdout
    assert printed == Path("out/sitemap.xml").read_text()


def test_of_duplicates_one_is_listed_even_if_the_first_names_the_second_as_canonical(crawl, serve):
    item = titled("Item", canonical("/item") + "<a href=/item></a>")
    copy = titled("Text", "<a href=/copy></a>")
    site = serve({"/": page("Home", "/item?from=home", "/first"), "/item?from=home": item,
                  "/item": item, "/first": copy, "/copy": copy})
    records = by_url(crawl(site.url(), "-o", "sitemap.xml").records)
    assert records[site.url("/item")]["duplicate_of"] == site.url("/item?from=home")
    assert list(listed()) == [site.url(to) for to in ["/", "/copy", "/item"]]


def test_of_duplicates_the_shortest_url_is_listed_whichever_came_first(crawl, serve):
    site = serve({"/": page("Home", "/a/index.html", "/k?print=1"),
                  "/a/index.html": page("A", "/a/"), "/a/": page("A", "/a/"),
                  "/k?print=1": page("K", "/k"), "/k": page("K", "/k")})
    crawl(site.url(), "-o", "sitemap.xml")
    assert list(listed()) == [site.url(target) for target in ("/", "/a/", "/k")]


def test_urls_are_escaped_and_none_is_too_long(crawl, serve):
    site = serve({"*": lambda request: titled(request.target)})
    seeds = ["/a?b=1&c=[2]|'", "/it's/100%", "/é", "/" + "x" * 2048]
    done = crawl(*map(site.url, seeds), "-o", "sitemap.xml")
    assert list(listed()) == [
        site.url(to) for to in ["/%C3%A9", "/a?b=1&c=%5B2%5D%7C%27", "/it's/100%25"]]
    assert "it&apos;s" in Path("sitemap.xml").read_text()
    assert "1 with too long a URL" in done.stderr


def test_lastmod_is_given_only_where_it_is_known(crawl, serve):
    def dated(title, date):
        return titled(title, **{"Last-Modified": date})

    site = with_home(serve({
        "/file": dated("File", "Wed, 21 Oct 2015 07:28:00 GMT"),
        "/generated": lambda request: dated("Generated", formatdate(usegmt=True)),
        "/future": dated("Future", formatdate(time.time() + 86400, usegmt=True)),
        "/epoch": dated("Epoch", "Thu, 01 Jan 1970 00:00:01 GMT"), "/odd": dated("Odd", "today")}))
    crawl(site.url(), "-o", "sitemap.xml")
    assert len(listed()) == 6
    assert {url: at for url, at in listed().items() if at} == {
        site.url("/file"): "2015-10-21T07:28:00Z"}


def test_a_round_keeps_unchanged_pages_out_and_dates_those_whose_content_has_changed(crawl, serve):
    def hidden(request):
        return answer(status=304) if request.header("If-None-Match") else titled(
            "Hidden", "<meta name=robots content=noindex>", ETag='"1"')

    site = with_home(serve({"/hidden": hidden, "/edited": titled("One"), "/token": titled("Token"),
                            "/deleted": titled("Deleted"), "/failing": titled("Failing")}))
    crawl(site.url(), "--field", "name=p", "--retries", 0)
    site.pages.update({"/edited": titled("Two"), "/token": titled("Token", "<!-- 2 -->"),
                       "/deleted": None, "/failing": answer(status=500)})
    trawl("recrawl", "--dir", "crawl", "-o", "sitemap.xml")
    assert any(request.header("If-None-Match") for request in site.got("/hidden"))
    assert {url: bool(at) for url, at in listed().items()} == {
        site.url(): False, site.url("/edited"): True, site.url("/token"): False}


def test_each_origin_gets_a_sitemap_and_the_largest_gets_the_name(crawl, serve):
    blog = serve({"/": titled("Blog")})
    shop = with_home(serve({"/lamp": titled("Lamp")}, hosts=["127.0.0.2"]))
    done = crawl(blog.url(), shop.url(), "-o", "sitemap.xml")
    other = f"sitemap.http_127.0.0.1_{blog.port}.xml"
    assert list(listed()) == [shop.url(), shop.url("/lamp")]
    assert list(listed(other)) == [blog.url()]
    assert f"{other} has the 1 page of {blog.url('')}" in done.stderr
    trawl("export", "--dir", "crawl", "--host", "127.0.0.1", "-o", "blog.xml")
    assert list(listed("blog.xml")) == [blog.url()]
    refused = trawl("export", "--dir", "crawl", "--format", "xml", code=1)
    assert "-o FILE.xml" in refused.stderr and refused.stdout == ""


def test_a_site_with_no_page_to_list_leaves_the_old_sitemap_and_says_why(crawl, serve):
    site = serve({"/": titled("Staging", canonical("https://example.org/"))})
    Path("sitemap.xml").write_text("old")
    done = crawl(site.url(), "-o", "sitemap.xml", code=1)
    assert "1 with another canonical URL" in done.stderr and "at least one" in done.stderr
    assert Path("sitemap.xml").read_text() == "old"


def test_a_seed_that_does_not_answer_is_the_error_and_not_the_empty_sitemap(crawl):
    done = crawl(f"http://127.0.0.1:{free_port()}/", "--retries", 0, "-o", "sitemap.xml", code=1)
    assert "no seed answered" in done.stderr and not Path("sitemap.xml").exists()


def test_pages_of_an_earlier_release_are_listed_with_a_warning(tmp_path):
    unpack("0.1.0", "finished", tmp_path)
    done = trawl("export", "--store", next(tmp_path.rglob("pages.db")), "-o", "sitemap.xml")
    assert listed() and "did not note noindex" in done.stderr


def test_a_link_check_can_write_the_sitemap_which_lacks_the_other_sites(crawl, serve):
    far = serve({"/": titled("Far")}, hosts=["127.0.0.2"])
    site = serve({"/": page("Home", far.url(), "/gone")})
    done = crawl(site.url(), "--check-links", "--allow-net", "127.0.0.2/32", "-o", "sitemap.xml",
                 code=3)
    assert [path.name for path in Path().glob("*.xml")] == ["sitemap.xml"]
    assert list(listed()) == [site.url()] and done.stdout.startswith("broken 404")
