"""Hostile input gets a clear outcome from daemons whose memory is capped."""

import gzip
import itertools
import os
import time

import pytest

from fleet import BIN
from outcomes import by_target
from packing import labelled, packed, zstd
from sites import answer, page, robots

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
CAP_MB = 400


@pytest.fixture
def capped(fleet):
    """ASan reserves terabytes of address space, so it has to watch the memory itself."""
    if b"__asan_init" in (BIN / "trawl-parser").read_bytes():
        limits = f"hard_rss_limit_mb={CAP_MB}:quarantine_size_mb=16"
        options = {"env": {**os.environ, "ASAN_OPTIONS": limits}}
    else:
        options = {"prefix": ["prlimit", f"--data={CAP_MB << 20}"]}
    fleet.config(retries=0)
    daemons = [fleet.start(role, **options) for role in ("fetcher", "parser", "updater")]
    yield fleet
    assert all(daemon.is_running() for daemon in daemons)


def read_all(fleet, site, code=0, **job):
    fleet.push(*({"url": site.url(target), **job} for target in site.pages
                 if target != "/robots.txt"))
    fleet.wait(code=code)
    return by_target(fleet.records())


def test_bombs_and_an_endless_body_are_cut(capped, serve):
    megabyte = b" " * (1 << 20)
    gigabyte = gzip.compress(megabyte) * 1024
    site = serve({
        "/gzip": labelled("gzip", gigabyte),
        "/zstd": labelled("zstd", zstd(megabyte) * 10240),
        "/stacked": labelled("gzip, zstd", zstd(gigabyte)),
        "/endless": lambda request: itertools.chain([HEAD], itertools.repeat(megabyte)),
        "/map.gz": answer(gzip.compress(b"<urlset>") + gigabyte),
    })
    records = read_all(capped, site, code=4)
    assert [(r["outcome"], r["truncated"]) for r in records.values()] == [("fetched", True)] * 5
    assert len({records[target]["bytes"] for target in ("/gzip", "/zstd", "/endless")}) == 1


def test_a_drip_times_out_and_a_megabyte_of_headers_fails(capped, serve):
    def drip(request):
        yield HEAD
        while True:
            time.sleep(0.02)
            yield b"x"

    site = serve({"/many": answer(headers=[("X-Pad", "x" * 100)] * 10000),
                  "/long": answer(headers={"X-Pad": "x" * (1 << 20)})})
    for record in read_all(capped, site).values():
        assert (record["outcome"], record["error"]) == ("failed", "protocol")
        assert "header" in record["error_detail"]
    dripping = serve({"/": drip})
    assert capped.ask({"url": dripping.url(), "timeout": "300ms"})["error"] == "timeout"


@pytest.mark.slow
def test_a_million_links_are_counted(capped, serve):
    body = b"".join(b"<a href=%d>" % n for n in range(1000000))
    capped.config(max_body="20MB", max_depth=0)
    record = read_all(capped, serve({"/": answer(body)}), follow=True)["/"]
    assert record["bytes"] == len(body)
    said = capped.trawl("status").stdout
    assert "50000 depth" in said and "950000 too_many_links" in said


def test_deeply_nested_tags_lose_no_text(capped, serve):
    capped.config("field=css=h1", "field=path=xpath://h1", keep="markdown,links")
    site = serve({f"/{tag}": answer(f"<{tag}>" * 100000 + "<h1>Deep</h1><a href=/n>n</a>")
                  for tag in ("div", "blockquote")})
    for record in read_all(capped, site, code=4, follow=False).values():
        assert (record["fields"]["css"], record["links"]) == ("Deep", [site.url("/n")])
        assert "Deep" in record["markdown"]
        assert (record["fields"]["path"], record["truncated"]) == (None, True)


def test_entities_are_not_expanded_and_a_sitemap_ends_at_50000(capped, serve):
    capped.config(keep="links")
    site = serve()
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    site.pages["/bomb"] = answer(
        f'<?xml version="1.0"?><!DOCTYPE urlset [<!ENTITY e0 "ha">{entities}'
        f'<!ENTITY far SYSTEM "{site.url("/entity")}">]><urlset>'
        + "".join(f"<url><loc>{site.url(to)}</loc></url>" for to in ("/1", "/&far;", "/&e12;"))
        + "</urlset>", type="text/xml")
    site.pages["/long"] = packed(
        "gzip", "\n".join(site.url(f"/{n}") for n in range(50001)).encode(), type="text/plain")
    records = read_all(capped, site, code=4, follow=False)
    assert records["/bomb"]["links"] == [site.url("/1")] and not site.got("/entity")
    assert (len(records["/long"]["links"]), records["/long"]["truncated"]) == (50000, True)


def test_wildcards_in_robots_txt_and_an_oversized_job_hold_nothing_up(capped, serve):
    rules = "".join(f"Disallow: /{'*a' * 50}*b{n}$\n" for n in range(4000))
    path = "/" + "a" * 2000
    site = serve({"/robots.txt": robots(f"User-agent: *\n{rules}"), "*": page()})
    records = by_target(capped.run({"url": site.url(), "meta": "x" * (8 << 20)},
                                   site.url(path), site.url(path + "b3999")))
    assert (records[path]["status"], records[path + "b3999"]["error"]) == (200, "robots")
    dead, = capped.dead()
    assert dead["error"] == "invalid_job" and "limit" in dead["error_detail"]
