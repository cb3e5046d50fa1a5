"""The link checker on SQLite's manual, beside Debian's linkchecker. Both leave out the links to
other sites, so no request leaves the machine."""

import csv
import html
import mimetypes
import re
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin

import pytest

from fleet import json_lines, trawl
from sites import Site, answer, page

pytestmark = pytest.mark.slow

MANUAL = Path("/usr/share/doc/sqlite3")


def from_manual(request):
    path = MANUAL / (unquote(request.target.partition("?")[0])[1:] or "index.html")
    if not path.is_file():
        return None
    # Without this header linkchecker waits up to 0.6 s between requests.
    return answer(path.read_bytes(), headers={"LinkChecker": "welcome"},
                  type=mimetypes.guess_type(path)[0])


def elsewhere(site):
    return f"^(?!{re.escape(site.url())})"


def linkchecker(site, target, *flags, plugins=""):
    """Its findings. A missing anchor is a warning to it, on a link that it calls valid."""
    with tempfile.NamedTemporaryFile("w") as config:
        Path(config.name).chmod(0o644)  # Started as root, it goes on as nobody.
        print(f"[checking]\nmaxrequestspersecond=100000\n{plugins}", file=config, flush=True)
        done = subprocess.run(
            ["linkchecker", f"--config={config.name}", "--no-status", "--threads=1", "--output=csv",
             f"--ignore-url={elsewhere(site)}", *flags, site.url(target)], capture_output=True,
            text=True, timeout=600, env={"PATH": "/usr/bin", "LANG": "C.UTF-8", "HOME": "/none"})
    assert "# Stopped checking" in done.stdout, done.stderr
    lines = [line for line in done.stdout.splitlines() if not line.startswith("#")]
    return list(csv.DictReader(lines, delimiter=";"))


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """The site, Trawl's findings, and the URLs of the pages that it has read."""
    site, folder = Site({"*": from_manual}), tmp_path_factory.mktemp("manual") / "crawl"
    output = folder.with_suffix(".jsonl")
    trawl("crawl", site.url(), "--dir", folder, "--delay", 0, "--check-links", "-o", output,
          "--check-fragments", "on", "--exclude", elsewhere(site), code=3)
    records = json_lines(trawl("export", "--dir", folder, "--status", 200).stdout)
    pages = [record["url"] for record in records if record["url"].endswith(".html")]
    yield site, json_lines(output.read_text()), pages
    site.stop()


def test_each_dead_link_that_only_one_of_them_reports_has_an_explanation(checked):
    site, findings, _ = checked
    dead = [found for found in findings if found["reason"] != "fragment"]
    assert {(found["verdict"], found["reason"]) for found in dead} == {("broken", "404")}
    ours = {found["url"] for found in dead}
    theirs = {urldefrag(row["url"]).url for row in linkchecker(site, "/")}

    # linkchecker requests the actions of forms. Trawl does not, since a form's target may refuse a
    # request without its fields, or act on one. The manual's search is a script on sqlite.org.
    assert theirs - ours == {site.url("/search")}
    assert 'action="search"' in (MANUAL / "index.html").read_text()

    # linkchecker does not read a page of over 1 MB, and requirements.html is one. It links to
    # hundreds of pages that the package lacks.
    on_small_pages = {found["url"] for found in dead
                      if (MANUAL / found["page"].removeprefix(site.url())).stat().st_size < 1 << 20}
    assert ours & theirs == on_small_pages != set()
    assert len(ours - theirs) > 400
    assert [url for url in ours if (MANUAL / url.removeprefix(site.url())).exists()] == []


def test_the_missing_anchors_are_those_of_the_files_and_linkchecker_agrees(checked):
    site, findings, pages = checked
    texts = {url: (MANUAL / url.removeprefix(site.url())).read_text(errors="replace")
             for url in pages}

    def values(pattern, text):
        found = re.findall(pattern + r"""=(?:"([^"]*)"|'([^']*)'|([^\s>]+))""", text, re.I)
        return {html.unescape("".join(groups)) for groups in found}

    anchors = {url: values(r"(?:\sid|<a\s+name)", text) for url, text in texts.items()}
    links = {urldefrag(urljoin(url, href)) for url, text in texts.items()
             for href in values(r"<a\s[^>]*?href", text) if "#" in href}
    links = {link for link in links if link.fragment and link.url in anchors}
    missing = {link.geturl() for link in links if unquote(link.fragment) not in anchors[link.url]}
    assert {found["url"] for found in findings if found["reason"] == "fragment"} == missing
    assert len(missing) > 20 and len(links) > 2000

    # linkchecker parses a page again for each fragment, which is too slow for thousands of them. So
    # it is given those that are missing, and a good one of each of their pages.
    good = {link.url: link.geturl() for link in sorted(links) if link.geturl() not in missing}
    sample = missing | {good[url] for url, _ in map(urldefrag, missing) if url in good}
    site.pages["/sample"] = page("", *sorted(sample))
    rows = linkchecker(site, "/sample", "--recursion-level=1", plugins="[AnchorCheck]")
    assert {row["url"] for row in rows if "not found" in row["warningstring"]} == missing
