"""A page with another's content names that page, and no page with content of its own does."""

import secrets
import time
from pathlib import Path

import pytest

from fleet import json_lines, trawl
from outcomes import by_target
from scenarios.traps import words
from sites import answer, page

STORY = "".join(f"<p>{words(n, 60)}.</p>" for n in range(3))


def originals(records):
    """Each duplicate's target, to that of its original."""
    return {target: "/" + record["duplicate_of"].split("/", 3)[3]
            for target, record in by_target(records).items() if record["duplicate_of"]}


def varying(body, head=""):
    return lambda _: answer(f"<title>Story</title>{head}<main><h1>Story</h1>{body}<p>Made at "
                            f"{time.strftime('%T')} for {secrets.token_hex(12)}</p></main>")


def test_a_folder_of_markdown_has_one_file_for_one_content(crawl, serve):
    home = answer(f"<title>Home</title>{STORY}<a href=/index.html></a><a href=/b></a>")
    site = serve({"/": home, "/index.html": home, "/b": page("B")})
    done = crawl(site.url(), "-o", "out/")
    assert originals(done.records) == {"/index.html": "/"}
    assert len(list(Path("out").rglob("*.md"))) == 2 and "1 page has the content" in done.stderr
    assert "duplicate of " + site.url() in trawl(
        "why", site.url("/index.html"), "--dir", "crawl").stdout


@pytest.mark.parametrize("keep, found", [([], False), (["--keep", "text"], True),
                                         (["--keep", "markdown"], True)])
def test_near_copies_are_found_where_text_is_extracted(crawl, serve, keep, found):
    site = serve({"/": page("", "/story", "/print", "/other"), "/story": varying(STORY),
                  "/print": varying(STORY, "<nav>Back to the <a href=/>site</a></nav>"),
                  "/other": varying(STORY + "<p>But there is more to it than that.</p>")})
    done = crawl(site.url(), "--host-connections", 1, *keep)
    assert originals(done.records) == ({"/print": "/story"} if found else {})


def test_a_canonical_link_is_checked_and_a_suspect_url_is_compared(crawl, serve):
    canonical = "<link rel=canonical href=/story>"
    site = serve({"/": page("", "/story", "/amp", "/wrong", "/view?id=1", "/view?id=2"),
                  "/story": varying(STORY, canonical), "/amp": varying(STORY, canonical),
                  "/wrong": varying(words("else", 50), canonical), "*": varying(words("x", 50))})
    expected = {"/amp": "/story", "/view?id=2": "/view?id=1"}
    assert originals(crawl(site.url(), "--host-connections", 1).records) == expected
    trawl("recrawl", "--dir", "crawl")
    assert originals(json_lines(trawl("export", "--dir", "crawl").stdout)) == expected


@pytest.mark.slow
@pytest.mark.parametrize("keep", ["links", "markdown"])
@pytest.mark.parametrize("form", ["<main>{story}<p>Size {size}: ${price}</p></main>",
                                  "<main>{story}</main><aside>{size} <b class=price>${price}</b>"
                                  "</aside>", "<main>{story}<img src=/{size}.jpg alt=''></main>"])
def test_products_that_differ_in_size_and_price_are_no_duplicates(crawl, serve, form, keep):
    shirts = {f"/shirt?size={size}": answer("<title>Shirt</title>" + form.format(
        story=STORY, size=size, price=price)) for size, price in [("S", 19), ("M", 21), ("L", 23)]}
    done = crawl(serve({"/": page("", *shirts), **shirts}).url(), "--keep", keep)
    assert originals(done.records) == {} and len(done.records) == 4


@pytest.mark.slow
def test_updaters_agree_on_the_original_and_another_takes_its_place(stored, serve):
    texts = {f"/{n}": f"<p>text {n % 20}" for n in range(200)}
    site = serve({"*": lambda request: answer(texts.get(request.target, ""))})
    stored.config(host_connections=8)
    stored.start_all(parsers=2, updaters=3)

    def check():
        found = originals(stored.records())
        assert len(found) == len(texts) - len(set(texts.values()))
        assert all(texts[copy] == texts[first] and first not in found
                   for copy, first in found.items())
        return found

    stored.run(*map(site.url, texts))
    for first in set(check().values()):
        texts[first] += " and more"
    for _ in range(2):
        stored.trawl("recrawl")
        stored.wait()
        check()


def test_errors_and_a_callers_private_pages_are_not_compared(fleet, serve):
    site = serve({"/a": answer("same"), "/b": answer("same"), "*": answer("none", 404)})
    fleet.start_all()
    fleet.ask({"url": site.url("/a"), "headers": {"Authorization": "Bearer mine"}})
    fleet.run(site.url("/x"), site.url("/y"))
    fleet.run(site.url("/b"))
    assert originals(fleet.records()) == {}
