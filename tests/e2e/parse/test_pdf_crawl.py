"""PDFs in crawls and rounds, and those that yield no text."""

import json
import os
import shutil
import signal
from pathlib import Path

import msgpack
import pytest

from fleet import descendants, eventually, json_lines, trawl
from outcomes import by_target
from pdfs import PICTURE, pdf, text
from sites import answer, page

REPORT = pdf(text(72, 100, "Harbour", 20) + text(72, 200, "The boats are home."))
MARKDOWN = "# Harbour\n\nThe boats are home.\n"
SCAN = pdf(PICTURE, title="Old Chart")


def document(body, etag='"1"'):
    def respond(request):
        if request.header("If-None-Match") == etag:
            return answer(status=304)
        return answer(body, type="application/pdf", headers=[("ETag", etag)])
    return respond


def without_poppler():
    """An environment whose PATH has Redis and nothing else."""
    folder = Path("bare").absolute()
    if not folder.exists():
        folder.mkdir()
        for name in filter(shutil.which, ("redis-server", "valkey-server")):
            (folder / name).symlink_to(shutil.which(name))
    return {**os.environ, "PATH": str(folder)}


def with_pdftohtml(script):
    tool = Path("tools/pdftohtml").absolute()
    tool.parent.mkdir(exist_ok=True)
    tool.write_text(f"#!/bin/sh\n{script}\n")
    tool.chmod(0o755)
    return {**os.environ, "PATH": f"{tool.parent}:{os.environ['PATH']}"}


def rows():
    return by_target(json_lines(trawl("export", "--dir", "crawl").stdout))


def recrawl(**options):
    return trawl("recrawl", "--dir", "crawl", **options)


def test_a_folder_of_markdown_has_pdfs_whatever_their_content_type(crawl, serve):
    other = b"\n" + pdf(text(72, 200, "The nets are dry."))
    site = serve({"/": page("Home", "/a.pdf", "/b", "/c"), "/a.pdf": document(REPORT),
                  "/b": answer(other, type="application/octet-stream"),
                  "/c": answer(pdf(text(72, 200, "The tide is out.")), type="text/html")})
    done = crawl(site.url(), "-o", "out/")
    files = {path.name: path.read_text() for path in Path("out").rglob("*.md")}
    assert files["a.pdf.md"].endswith(f'title: "Harbour"\n---\n\n{MARKDOWN}')
    assert "The nets are dry." in files["b.md"] and "The tide is out." in files["c.md"]
    assert "PDFs" not in done.stderr


def test_poppler_is_not_run_unless_text_or_markdown_is_kept(crawl, serve):
    done = crawl(serve({"/": document(REPORT)}).url(), env=without_poppler())
    assert [(r["outcome"], r["error_detail"]) for r in done.records] == [("fetched", None)]


def test_each_pdf_that_yields_no_text_says_why_and_the_crawl_is_complete(crawl, serve):
    files = {"/scan": SCAN, "/locked": pdf(text(72, 200, "Secret"), password="key"),
             "/short": REPORT[:200], "/junk": b"%PDF-1.4\n" + b"junk\n" * 20 + b"%%EOF\n",
             "/stream": REPORT.replace(b"stream\nx", b"stream\ny")}
    site = serve({"/": page("Home", *files),
                  **{path: document(body) for path, body in files.items()}})
    done = crawl(site.url(), "--keep", "text")
    found = by_target(done.records)
    assert {path: (found[path]["error"], found[path]["text"]) for path in files} == {
        "/scan": (None, None), "/locked": (None, None), "/short": ("pdf", None),
        "/junk": ("pdf", None), "/stream": ("pdf", None)}
    for path, word in {"/scan": "scan", "/locked": "encrypted", "/short": "cut short",
                       "/junk": "damaged", "/stream": "damaged"}.items():
        assert word in found[path]["error_detail"]
    assert found["/scan"]["title"] == "Old Chart"
    for words in ("The crawl is complete", "1 with no text", "1 encrypted", "3 damaged"):
        assert words in done.stderr

    assert "2 not modified" in recrawl().stderr
    assert "scan" in rows()["/scan"]["error_detail"]


def test_get_reads_a_pdf_and_says_when_it_was_cut(serve):
    url = serve({"/": document(REPORT)}).url()
    assert json.loads(trawl("get", url, "--keep", "markdown").stdout)["markdown"] == MARKDOWN
    Path("long.pdf").write_bytes(REPORT + b"\n" * 4000)
    done = trawl("parse", "long.pdf", "--url", url, "--keep", "text", "--max-body", "2KB")
    assert json.loads(done.stdout)["text"] is None and "raise --max-body" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("command", ["crawl", "recrawl"])
def test_without_poppler_the_crawl_is_incomplete_until_it_is_installed(crawl, serve, command):
    site = serve({"/": page("Home", "/a", "/b"), "/a": document(REPORT), "/b": document(SCAN)})
    done = crawl(site.url(), "--keep", "markdown", env=without_poppler(), code=4)
    assert "2 passed over" in done.stderr and "apt install poppler-utils" in done.stderr
    assert "passed over" not in trawl(command, "--dir", "crawl").stderr
    assert (rows()["/a"]["markdown"], rows()["/a"]["error"]) == (MARKDOWN, None)


def test_a_retry_gets_the_text_too_and_the_summary_stops_asking_for_poppler(crawl, serve):
    site = serve({"/": page("Home", "/a"), "/a": document(REPORT)})
    crawl(site.url(), "--keep", "markdown", env=without_poppler(), code=4)
    trawl("retry", "--dir", "crawl")
    assert "passed over" not in crawl().stderr and rows()["/a"]["markdown"] == MARKDOWN


@pytest.mark.slow
@pytest.mark.parametrize("trouble, words", [
    (without_poppler, "needs poppler"), (lambda: with_pdftohtml("exit 9"), "exit code 9")],
    ids=["missing", "failing"])
def test_a_poppler_that_fails_later_wipes_nothing_and_changes_nothing(crawl, serve, trouble, words):
    site = serve({"/": page("Home", "/a"), "/a": answer(REPORT, type="application/pdf")})
    crawl(site.url(), "--keep", "markdown")
    recrawl(env=trouble(), code=4 if trouble is without_poppler else 0)
    row = rows()["/a"]
    assert (row["markdown"], row["title"]) == (MARKDOWN, "Harbour") and words in row["error_detail"]
    assert trawl("export", "--dir", "crawl", "--changed").stdout == ""
    recrawl()
    assert (rows()["/a"]["change"], rows()["/a"]["error"]) == ("unchanged", None)


def test_a_pdf_changes_with_its_text_and_new_editions_are_no_wall(crawl, serve):
    paths = [f"/{n}" for n in range(6)]
    site = serve({"/": page("Home", *paths), **{path: document(REPORT) for path in paths}})
    crawl(site.url(), "--keep", "text")
    site.pages.update(dict.fromkeys(paths, document(pdf(text(72, 200, "Withdrawn")), '"2"')))
    site.pages["/0"] = document(REPORT + b"% saved again\n", '"2"')
    site.requests.clear()
    recrawl()
    assert [rows()[path]["change"] for path in paths] == ["unchanged"] + ["changed"] * 5
    assert sorted(site.targets()) == ["/"] + paths


def test_reparse_reads_kept_pdfs_and_wipes_nothing_without_poppler(crawl, serve):
    site = serve({"/": page("Home", "/a"), "/a": document(REPORT)})
    crawl(site.url(), "--keep", "body,markdown", env=without_poppler(), code=4)
    assert "Rows mended: 1" in trawl("reparse", "--dir", "crawl").stderr
    trawl("reparse", "--dir", "crawl", env=without_poppler())
    row = rows()["/a"]
    assert (row["markdown"], row["title"], row["outcome"]) == (MARKDOWN, "Harbour", "fetched")


def test_a_pdf_past_max_body_is_read_from_its_file_unless_it_is_too_large(crawl, serve):
    def padded(size):
        return REPORT.replace(b"startxref", b"%" + b" " * size + b"\nstartxref")

    site = serve({"/": page("Home", "/long.pdf", "/huge.pdf"), "/long.pdf": document(padded(50000)),
                  "/huge.pdf": document(padded(130 << 20))})
    done = crawl(site.url(), "--keep", "markdown", "--max-body", "10KB")
    found = by_target(done.records)
    assert found["/long.pdf"]["markdown"] == MARKDOWN and found["/huge.pdf"]["file"]
    assert "too large" in found["/huge.pdf"]["error_detail"] and "1 too large" in done.stderr


def test_a_pdf_that_takes_longer_than_the_timeout_is_too_slow():
    Path("a.pdf").write_bytes(REPORT)
    done = trawl("parse", "a.pdf", "--url", "http://a.test/", "--keep", "text",
                 "--timeout", "200ms", env=with_pdftohtml("exec /bin/sleep 600"))
    assert json.loads(done.stdout)["error"] == "pdf" and "too slow" in done.stderr


def sleeper_of(daemon):
    for pid in descendants(daemon.pid):
        try:
            if Path(f"/proc/{pid}/comm").read_text() == "sleep\n":
                return pid
        except OSError:
            pass
    return None


def test_a_parser_keeps_its_heartbeat_and_its_claim_while_poppler_runs(fleet, serve):
    site = serve({"/": document(REPORT)})
    fleet.config(keep="text", timeout="10m")
    fleet.start("fetcher")
    fleet.start("updater")
    parser = fleet.start("parser", env=with_pdftohtml("exec /bin/sleep 600"))
    fleet.push(site.url())
    sleeper = eventually(lambda: sleeper_of(parser))

    def deadline():
        packed = fleet.redis.execute_command("HVALS", "trawl:_workers", NEVER_DECODE=True)
        return next(w["deadline"] for w in map(msgpack.unpackb, packed) if w["role"] == "parse")

    before = deadline()
    eventually(lambda: deadline() > before)
    assert sleeper_of(parser) == sleeper
    os.kill(sleeper, signal.SIGKILL)
    fleet.wait()
    assert ["signal 9" in record["error_detail"] for record in fleet.records()] == [True]
