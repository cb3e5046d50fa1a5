"""Content, Markdown files, exports and the links table."""

import sqlite3
from contextlib import closing
from pathlib import Path

from fleet import json_lines, trawl
from outcomes import by_target, rows
from scenarios.manual import MANUAL
from servers import Nginx
from sites import answer, free_port, page

ARTICLE = """<html lang=en><title>Lamps</title><meta name=description content="On lamps">
<link rel=canonical href=/lamps><meta property=og:title content=Lamps>
<script type=application/ld+json>{"@type": "Product"}</script>
<nav><a href=/>Menu</a></nav><main><h1>Lamps</h1><p>See <a href=/a>brass</a>.<ul><li>One</ul>
<pre>a  = 1</pre></main><footer>Small print</footer>"""


def test_metadata_text_and_markdown_are_kept(crawl, serve):
    site = serve({"/": answer(ARTICLE)})
    record, = crawl(site.url(), "--keep", "metadata,text,markdown", "--max-depth", 0).records
    assert record["metadata"] == {
        "description": "On lamps", "canonical": site.url("/lamps"), "language": "en",
        "author": None, "published": None,
        "open_graph": {"title": "Lamps"}, "json_ld": [{"@type": "Product"}]}
    assert record["text"].strip() == "Lamps\n\nSee brass.\n\nOne\n\na  = 1"
    assert record["markdown"].strip() == (
        f"# Lamps\n\nSee [brass]({site.url('/a')}).\n\n- One\n\n```\na  = 1\n```")


def test_the_manual_comes_out_as_markdown(crawl, running, tmp_path):
    nginx = running(Nginx(tmp_path, MANUAL))
    crawl(nginx.url("/tutorial-sql.html"), nginx.url("/datatype-boolean.html"), "--include",
          "tutorial-(table|select)", "-o", "md/")
    files = {path.name: path.read_text() for path in Path("md").rglob("*.md")}
    assert len(files) == 4
    text = files["tutorial-table.html.md"]
    assert nginx.url("/tutorial-table.html") in text.split("---")[1]
    assert "Creating a New Table\n" in text and "```\nCREATE TABLE weather (\n    city " in text
    assert "[Prev]" not in text
    assert "| `boolean` | 1 byte | state of true or false |" in files["datatype-boolean.html.md"]


def test_each_good_page_has_a_file_inside_the_folder_and_a_path_gets_a_hint(crawl, serve):
    odd = ["/..%2f..%2f..%2fout", "/a", "/a/", "/a/index", "/A", "/a?../../../out", "/a.md/b",
           "/%00", "/" + "n" * 400]
    site = serve({"/docs/": page("", *odd, "/gone", "/data"), "/gone": None,
                  "*": lambda request: page(request.target),
                  "/data": answer("{}", type="application/json")})
    assert "--scope prefix" in crawl(site.url("/docs/"), "-o", "deep/md/").stderr
    files = [path for path in Path().rglob("*.md") if path.is_file()]
    assert len(files) == len(odd) + 1 and all(path.is_relative_to("deep/md") for path in files)
    assert "--scope prefix" in crawl(site.url("/docs"), "-o", "deep/md/", "--fresh").stderr
    assert "prefix" not in crawl(site.url(), "-o", "deep/md/", "--fresh").stderr


def test_exports_are_filtered_and_links_have_a_table(crawl, serve):
    site = serve({"/": page("+1+1", "/gone", "/minus"), "/minus": page("-12", "/gone")})
    crawl(site.url(), f"http://127.0.0.2:{free_port()}/down", "--retries", 0, "--keep", "links",
          code=4)

    def export(*flags):
        return trawl("export", "--dir", "crawl", *flags).stdout

    for flags, targets in [(["--status", "4xx,500"], {"/gone"}),
                           (["--host", "127.0.0.2"], {"/down"}),
                           (["--outcome", "failed"], {"/down"}),
                           (["--status", "200", "--host", "127.0.0.2"], set())]:
        assert set(by_target(json_lines(export(*flags)))) == targets
    assert rows(export("--format", "csv", "--status", "200", "--columns", "title,depth")) == [
        {"title": "'+1+1", "depth": "0"}, {"title": "-12", "depth": "1"}]
    assert "title" in trawl("export", "--dir", "crawl", "--columns", "titel", code=None).stderr
    with closing(sqlite3.connect("crawl/pages.db")) as store:
        assert sorted(store.execute("SELECT url, link FROM links")) == [
            (site.url(url), site.url(link))
            for url, link in [("/", "/gone"), ("/", "/minus"), ("/minus", "/gone")]]
