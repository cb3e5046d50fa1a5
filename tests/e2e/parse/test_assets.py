"""What a page needs is fetched wherever it lies, and crawled no further."""

import pytest

from sites import answer, page, redirect, robots

FAR = ("--allow-net", "127.0.0.2/32")


def css(text):
    return answer(text, type="text/css")


@pytest.fixture
def far(serve):
    return serve({"/moved.css": redirect("/v2/font.css"), "/v2/font.css": css("a{b:url(f.woff)}"),
                  "/robots.txt": robots("User-agent: *\nDisallow: /barred")}, hosts=["127.0.0.2"])


@pytest.mark.parametrize("limit", [("--scope", "prefix"), ("--max-depth", 0), ("--include", "/d/")])
def test_assets_and_their_own_needs_are_fetched_past_every_bound(crawl, serve, far, limit):
    site = serve({
        "/d/": answer(
            '<meta name=robots content=nofollow><link rel=stylesheet href=/main><img src=/skip.png>'
            f'<style>@import "{far.url("/moved.css")}";</style><p style="b:url(/p.png)">'
            f'<img src={far.url("/barred.png")}><img src=/html><iframe src=/frame></iframe>'),
        "/main": css("@import 'sub/more.css'; /* url(/never) */"),
        "/sub/more.css": css("@import '/main'; a{b:image-set('i.png' 2x)}"),
        "/html": answer("<a href=/d/never><img src=/never.png>"),
        "/frame": answer("<a href=/never><img src=/framed.png>"),
    })
    crawl(site.url("/d/"), "--assets", "on", "--exclude", "skip", *limit, *FAR)
    assert sorted(site.targets()) == ["/d/", "/frame", "/framed.png", "/html", "/main", "/p.png",
                                      "/sub/i.png", "/sub/more.css"]
    assert sorted(far.targets()) == ["/moved.css", "/v2/f.woff", "/v2/font.css"]


def test_with_follow_off_a_page_still_gets_what_it_needs(crawl, serve):
    site = serve({"/": answer("<link rel=stylesheet href=s><a href=never><iframe src=f></iframe>"),
                  "/s": css("a{b:url(i)}"), "/f": answer("<a href=never><img src=j>")})
    crawl(site.url(), "--assets", "on", "--follow", "off")
    assert sorted(site.targets()) == ["/", "/f", "/i", "/j", "/s"]


def test_the_address_guard_holds_for_assets(crawl, serve, far):
    site = serve({"/": answer(f'<img src={far.url("/a.png")}>')})
    done = crawl(site.url(), "--assets", "on")
    assert [record["outcome"] for record in done.records] == ["fetched", "refused"]
    assert far.requests == []


def test_a_url_that_is_a_link_and_an_asset_works_as_both(crawl, serve):
    site = serve({"/d/": answer("<a href=/big.png><img src=/big.png><object data=p></object>"
                                "<a href=p><a href=/only-linked.png>"),
                  "/d/p": page("", "q")})
    crawl(site.url("/d/"), "--assets", "on", "--scope", "prefix")
    assert sorted(site.targets()) == ["/big.png", "/d/", "/d/p", "/d/q"]


def test_assets_that_max_pages_has_put_off_come_once_it_is_raised(crawl, serve):
    site = serve({"/d/": answer("<link rel=stylesheet href=/s.css>"), "/s.css": css("a{b:url(i)}")})
    crawl(site.url("/d/"), "--assets", "on", "--scope", "prefix", "--max-pages", 1)
    crawl("--max-pages", 10)
    assert site.targets() == ["/d/", "/s.css", "/i"]


def test_with_download_alone_only_the_assets_that_match_are_fetched(crawl, serve, far):
    picture = far.url("/photo.jpg")
    site = serve({"/": answer(f"<img src={picture}><img src=/icon.png><script src=/s.js></script>"
                              f"<iframe src={far.url('/frame')}></iframe>")})
    done = crawl(site.url(), "--download", r"\.jpg$", "--keep", "links", *FAR)
    assert (site.targets(), far.targets()) == (["/"], ["/photo.jpg"])
    assert done.records[0]["links"] == [picture, far.url("/frame")]
