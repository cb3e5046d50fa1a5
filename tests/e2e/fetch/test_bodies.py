"""Character sets, content codings and content types, as servers really send them."""

import gzip
import zlib

import pytest

from outcomes import by_target
from packing import brotli, labelled, zstd
from sites import answer, in_turn, page, stall

TITLES = [
    ("windows-1252", b"\xef\xbb\xbf<title>\xc3\xa9</title>", "é"),
    ("utf-8", "\ufeff<title>é</title>".encode("utf-16-be"), "é"),
    ('"ISO-8859-1"', b"<meta charset=utf-8><title>\xe9\x80</title>", "é€"),
    (None, b"<meta charset=shift_jis><title>\x95\x5c\x87\x40</title>", "表①"),
    (None, b'<meta content="text/html; charset=koi8-r" http-equiv=content-type><title>\xc4', "д"),
    (None, b"<meta charset=utf-16><title>\xc3\xa9</title>", "é"),
    ("utf-88", b"<meta charset=utf-8><title>\xc3\xa9</title>", "é"),
    ("gb2312", "<title>镕</title>".encode("gbk"), "镕"),
    ("utf-8", b"<title>a\xe9b\0</title>", "a\ufffdb\ufffd"),
]


def html_in(charset, body):
    return answer(body, type=f"text/html; charset={charset}" if charset else "text/html")


def test_the_character_set_comes_from_the_mark_the_header_or_meta(crawl, serve):
    site = serve({f"/{n}": html_in(*case[:2]) for n, case in enumerate(TITLES)})
    records = by_target(crawl(*map(site.url, site.pages)).records)
    assert [records[target]["title"] for target in site.pages] == [case[2] for case in TITLES]


def test_a_page_that_names_no_character_set_is_guessed_at(crawl, serve):
    titles = {"cp1252": "Café crème", "cp1251": "Привет, как ваши дела сегодня",
              "cp932": "これは日本語のページです", "cp949": "이것은 한국어로 쓴 페이지입니다"}
    site = serve({f"/{name}": html_in(None, f"<title>{title}</title>".encode(name))
                  for name, title in titles.items()})
    site.pages["/cut"] = html_in(None, "<title>é</title>€".encode()[:-1])
    site.pages["/plain"] = answer(b"Caf\xe9 cr\xe8me", type="text/plain")
    records = by_target(crawl(*map(site.url, site.pages), "--keep", "body").records)
    for name, title in titles.items():
        assert records[f"/{name}"]["title"] == title
        assert records[f"/{name}"]["body"] == f"<title>{title}</title>"
    assert records["/cut"]["title"] == "é"
    assert records["/plain"]["body_base64"] == "Q2Fm6SBjcuhtZQ=="


def test_a_query_is_in_the_pages_character_set_and_a_path_in_utf_8(crawl, serve):
    site = serve({
        "/latin": html_in("latin1", b'<a href="/\xe9?q=\xe9&r=&#x8868;">'),
        "/sjis": html_in(None, b'<meta charset=sjis><a href="/s?q=\x95\x5c">'),
        "/wide": html_in(None, '<a href="/w?q=é">'.encode("utf-16")),
    })
    crawl(*map(site.url, site.pages))
    assert set(site.targets()) - set(site.pages) == {
        "/%C3%A9?q=%E9&r=%26%2334920%3B", "/s?q=%95\\", "/w?q=%C3%A9"}


def test_odd_stacked_and_damaged_codings_give_the_body_once(crawl, serve):
    body = b'<a href="n">n</a>'
    whole = gzip.compress(body)
    cases = [
        ("none", body), ("UTF-8", body), ("identity", body), ("", body), ("gzip", body),
        ("gzip", whole[:-8]), ("gzip", whole + b"<!-- cached -->"), ("X-GZip", whole),
        ("gzip", whole[:-8] + bytes(8)), ("deflate", whole), ("deflate", zlib.compress(body)),
        ("gzip", gzip.compress(body[:5]) + gzip.compress(body[5:])),
        ("deflate", zlib.compress(body)[2:-4]), ("zstd", zstd(body)), ("br", brotli(body)),
        ("gzip, br", brotli(whole)), ("gzip\r\nContent-Encoding: zstd", zstd(whole)),
    ]
    site = serve({f"/{n}/": labelled(*case) for n, case in enumerate(cases)})
    good = list(site.pages)
    site.pages["/noise"] = labelled("br", brotli(b"") + bytes(range(256)))
    records = by_target(crawl(*map(site.url, site.pages), "--keep", "body").records)
    assert [t for t in good if records[t]["body"] != body.decode() or t + "n" not in records] == []
    assert (records["/noise"]["outcome"], records["/noise"]["error"]) == ("failed", "encoding")


def test_a_missing_or_wrong_type_is_put_right_by_the_content(crawl, serve):
    html = b"\n<!DOCTYPE html><a href=n>"
    read = [None, "application/octet-stream", "TEXT/HTML;;charset=", "application/xhtml+xml",
            "text/html, text/html", "html", "text/xml"]
    cases = [(type, html) for type in [*read, "text/plain"]]
    cases += [("text/html", b"%PDF-1.4 <a href=n>"), (None, b"\0\1<a href=n>")]
    site = serve({f"/{n}/": answer(body, type=type) for n, (type, body) in enumerate(cases)})
    crawl(*map(site.url, site.pages))
    assert [type for n, (type, _) in enumerate(cases) if site.got(f"/{n}/n")] == read


LONG_PAGE = b"<title>Long</title>" + b"".join(b"<p>%d</p>" % (n * n) for n in range(40000))
CODINGS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli, "zstd": zstd}


def then_close(body, *lines, status="200 OK"):
    head = "\r\n".join([f"HTTP/1.1 {status}", "Content-Type: text/html", *lines, "", ""])
    return lambda request: iter([head.encode() + body])


def half(data):
    return data[:len(data) // 2]


def test_a_whole_body_may_have_the_length_of_the_unpacked_page(crawl, serve):
    length = f"Content-Length: {len(LONG_PAGE)}"
    site = serve({f"/{name}": then_close(pack(LONG_PAGE), length, f"Content-Encoding: {name}")
                  for name, pack in CODINGS.items()})
    records = crawl(*map(site.url, site.pages)).records
    assert [(r["bytes"], r["truncated"], r["attempts"]) for r in records] == [
        (len(LONG_PAGE), False, 1)] * 4


def test_a_short_body_that_ends_between_gzip_members_is_not_whole(crawl, serve):
    member = gzip.compress(LONG_PAGE)
    site = serve({"/": then_close(member, f"Content-Length: {2 * len(member)}",
                                  "Content-Encoding: gzip")})
    assert crawl(site.url(), code=1).records[0]["error"] == "network"


@pytest.mark.slow
@pytest.mark.parametrize("stays_open", [False, True])
def test_a_redirect_is_followed_though_its_body_is_shorter_than_it_says(crawl, serve, stays_open):
    def moved(request):
        yield from then_close(b"Moved", "Location: /new", "Content-Length: 300",
                              status="301 Moved")(request)
        yield from stall(request) if stays_open else ()

    site = serve({"/": moved, "/new": page("New")})
    records = crawl(site.url(), "--timeout", "2s").records
    assert [(r["status"], r["attempts"]) for r in records] == [(301, 1), (200, 1)]


@pytest.mark.slow
@pytest.mark.parametrize("coding", CODINGS)
def test_half_a_packed_body_is_never_stored_as_whole(crawl, serve, coding):
    packed, label = CODINGS[coding](LONG_PAGE), f"Content-Encoding: {coding}"
    cut = then_close(half(packed), label)
    site = serve({"/once": in_turn(cut, then_close(packed, label)), "/always": cut,
                  "/measured": labelled(coding, packed[:-100])})
    records = by_target(crawl(*map(site.url, site.pages), code=None).records)
    once, always = records["/once"], records["/always"]
    assert (once["bytes"], once["truncated"], once["attempts"]) == (len(LONG_PAGE), False, 2)
    assert (always["outcome"], always["error"]) == ("failed", "network")
    assert records["/measured"]["truncated"]


def test_a_body_that_the_close_ends_may_lack_its_checksum_or_be_mislabelled(crawl, serve):
    site = serve({"/short": then_close(gzip.compress(LONG_PAGE)[:-8], "Content-Encoding: gzip"),
                  "/plain": then_close(LONG_PAGE, "Content-Encoding: gzip")})
    records = crawl(*map(site.url, site.pages)).records
    assert [(r["bytes"], r["truncated"], r["attempts"]) for r in records] == [
        (len(LONG_PAGE), False, 1)] * 2
