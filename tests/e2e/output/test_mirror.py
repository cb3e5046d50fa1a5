"""The files that --mirror writes, and how later runs keep them up to date."""

import html
import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

from fleet import trawl
from sites import Gate, answer, page, redirect

PNG = b"\x89PNG\r\n\x1a\n\0\xff"


def files(folder="m"):
    return {str(path.relative_to(folder)): path for path in Path(folder).rglob("*")
            if path.is_file() and path.name != ".trawl-mirror"}


def home(site):
    return Path(f"m/127.0.0.1+{site.port}")


def hrefs(path):
    return [html.unescape(href) for href in re.findall('href="([^"]*)"', path.read_text())]


def follow(path, href):
    return path.parent / unquote(href.partition("#")[0])


def test_each_url_gets_a_file_of_its_own_inside_the_folder(crawl, serve):
    pages = ["/a", "/a/", "/a.html", "/A", "/a/index.html", "/a?x=1", "/a?x=%2F", "/a?x=_",
             "/..%2f..%2fout", "/.hidden", "/data/inner", "/" + "x" * 300, "/" + "x" * 301,
             "/caf%C3%A9%20%23%25", "/same", "/" + "/".join(map(str, range(40)))]
    site = serve({target: answer(f"This is {target}") for target in pages})
    site.pages.update({"/": page("", *pages, "/copy", "/data"), "/copy": site.pages["/same"],
                       "/data": answer("This is /data", type="text/plain")})
    crawl(site.url(), "--mirror", "m", "--learn-traps", "off")
    index = home(site) / "index.html"
    assert [follow(index, href).read_text("utf-8-sig") for href in hrefs(index)] == [
        f"This is {target}" for target in [*pages, "/same", "/data"]]
    assert len({name.lower() for name in files()}) == len(pages) + 4
    assert {"a.html", "a/index.html", "a@x=1.html", "data/inner.html", "café #%.html"} <= set(
        files(home(site)))
    assert sorted(os.listdir()) == ["crawl", "m"]
    assert follow(Path("m/index.html"), *hrefs(Path("m/index.html"))) == index


def test_links_pass_through_redirects_and_the_rest_become_absolute(crawl, serve):
    site = serve({"/d/": page("", "old#part", "new/?utm_source=x", "gone", "../out?a&b#c", "leaves",
                              "loop", "mailto:me", "#top"),
                  "/d/old": redirect("new"), "/d/new": redirect("new/"), "/d/new/": page("", ".."),
                  "/d/leaves": redirect("/out"), "/out": page(), "/d/loop": redirect("loop")})
    crawl(site.url("/d/"), "--mirror", "m", "--scope", "prefix")
    assert hrefs(home(site) / "d/index.html") == [
        "new/index.html#part", "new/index.html", site.url("/d/gone"), site.url("/out?a&b#c"),
        site.url("/d/leaves"), site.url("/d/loop"), "mailto:me", "#top"]
    assert hrefs(home(site) / "d/new/index.html") == ["../index.html"]
    assert len(files(home(site))) == 2


def test_a_folder_and_its_index_page_share_a_file(crawl, serve):
    site = serve(dict.fromkeys(["/", "/index.html"], page("", "/", "/index.html")))
    crawl(site.url(), "--mirror", "m")
    assert list(files(home(site))) == ["index.html"]
    assert hrefs(home(site) / "index.html") == ["index.html"] * 2
    assert hrefs(Path("m/index.html")) == [f"{home(site).name}/index.html"]


def tagged(body, **options):
    """An answer that is a 304 for whoever has it already."""
    tag = f'"{hash(body)}"'
    return lambda request: (answer(status=304) if request.header("If-None-Match") == tag
                            else answer(body, headers={"ETag": tag}, **options))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_round_updates_the_copy_and_drops_only_what_is_gone(crawl, serve, request, kind):
    store = ([] if kind == "sqlite"
             else ["--store", request.getfixturevalue("postgres").new_database()])
    site = serve({"/": tagged('<img src=i><a href="a"><a href="d/gone"><a href="down">'),
                  "/i": tagged(PNG, type="image/png"), "/a": page("old"), "/d/gone": page("gone"),
                  "/down": page("down")})
    crawl(site.url(), "--mirror", "m", "--retries", 0, *store)
    top = home(site)
    (top / "mine.txt").write_text("mine")
    image = (top / "i.png").stat()
    site.pages.update({"/a": page("new", "a.html"), "/a.html": page("added"), "/d/gone": None,
                       "/down": answer(status=500)})
    done = trawl("recrawl", "--dir", "crawl", *store)
    assert "4 pages and 1 other file, and removed 1" in done.stderr
    assert hrefs(top / "index.html") == ["a.html", site.url("/d/gone"), "down.html"]
    assert "new" in (top / "a.html").read_text() and "down" in (top / "down.html").read_text()
    assert "added" in follow(top / "a.html", *hrefs(top / "a.html")).read_text()
    assert (top / "i.png").read_bytes() == PNG and (top / "i.png").stat().st_ino == image.st_ino
    assert (top / "mine.txt").read_text() == "mine" and not (top / "d").exists()


def test_files_and_links_of_others_are_neither_replaced_nor_followed(crawl, serve):
    site = serve({"/": page("", "a", "d/b"), "/a": page("A"), "/d/b": page("B")})
    top = home(site)
    top.mkdir(parents=True)
    Path("outside").mkdir()
    Path("m/index.html").write_text("mine")
    (top / "d").symlink_to(Path("outside").resolve())
    (top / "a.html").symlink_to(Path("outside/a").resolve())
    front = Path(re.search("open (.*)", crawl(site.url(), "--mirror", "m").stderr)[1])
    index = follow(front, *hrefs(front))
    assert ["<title>A" in follow(index, href).read_text() for href in hrefs(index)] == [True, False]
    assert Path("m/index.html").read_text() == "mine" and os.listdir("outside") == []
    assert (top / "a.html").is_symlink()


@pytest.mark.slow
def test_a_stopped_crawl_has_a_copy_and_going_on_completes_it(crawl, serve):
    gate = Gate(page("late"))
    site = serve({"/": page("", "late"), "/late": gate})
    crawl(site.url(), "--mirror", "m", "--max-pages", 1)
    assert hrefs(home(site) / "index.html") == [site.url("/late")]
    done = crawl("--max-pages", "none", "--max-time", "200ms", "--timeout", "1s", code=4)
    assert "Mirrored 1 page " in done.stderr
    gate.open()
    crawl("--timeout", "60s")
    assert hrefs(home(site) / "index.html") == ["late.html"]


def test_a_finished_crawl_is_mirrored_afterwards_with_its_assets(crawl, serve):
    site = serve({"/": tagged("<img src=i.png>"), "/i.png": answer(PNG, type="image/png")})
    crawl(site.url())
    crawl("--mirror", "m")
    assert set(files(home(site))) == {"index.html", "i.png"}
    crawl("--mirror", "second")
    assert set(files("second")) == set(files("m")) and len(site.got("/i.png")) == 1


def test_a_fresh_crawl_drops_its_own_left_overs_and_not_those_of_another(crawl, serve):
    site = serve({"/a/": page("", "old"), "/a/old": page(), "/b/": page()})
    trawl("crawl", site.url("/b/"), "--dir", "other", "--mirror", "m")
    crawl(site.url("/a/"), "--mirror", "m")
    site.pages["/a/"] = page()
    crawl(site.url("/a/"), "--mirror", "m", "--fresh")
    assert set(files(home(site))) == {"a/index.html", "b/index.html"}


def test_a_folder_that_cannot_be_written_is_refused_before_the_crawl(crawl, serve):
    site = serve({"/": page()})
    Path("m").write_text("")
    assert "cannot write into the folder m" in crawl(site.url(), "--mirror", "m", code=1).stderr
    assert site.requests == []


def test_saved_files_are_linked_into_the_copy(crawl, serve):
    film = PNG * 30000
    site = serve({"/": answer('<img src="big"><a href="a.zip"><a href="saved">'),
                  "/big": tagged(film, type="image/png"), "/saved": page("", "/"),
                  "/a.zip": answer(b"PK\3\4one", type="application/zip")})
    crawl(site.url(), "--mirror", "m", "--max-body", "100KB", "--download", "zip$|saved$")
    top = home(site)
    assert (top / "big.png").read_bytes() == film and (top / "big.png").stat().st_nlink == 2
    assert hrefs(top / "index.html") == ["a.zip", "saved.html"]
    assert hrefs(top / "saved.html") == ["index.html"]
    site.pages["/a.zip"] = answer(b"PK\3\4second", type="application/zip")
    trawl("recrawl", "--dir", "crawl")
    assert (top / "a.zip").read_bytes() == b"PK\3\4second"
    shutil.rmtree("crawl/files")
    crawl()
    assert (top / "big.png").read_bytes() == film
