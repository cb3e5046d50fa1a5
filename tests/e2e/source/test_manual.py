"""The manual's links lead somewhere, and it leaves out no page and no setting."""

import re
from pathlib import Path

from fleet import ROOT, trawl

PAGES = [ROOT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")] + sorted(
    (ROOT / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.+)", prose(page), re.M)}


def links(page):
    return [link for link in re.findall(r"\]\((\S+?)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
            if "://" not in link]


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_resolves():
    assert links(ROOT / "README.md")
    assert [(page.name, link) for page in PAGES for link in links(page)
            if not resolves(page, link)] == []


def test_the_index_leads_to_every_page():
    listed = {Path(link).name for link in links(ROOT / "docs/README.md")}
    assert {page.name for page in PAGES} - listed == {"README.md"}


def test_the_pages_that_the_source_names_exist():
    folders = ("cli", "common", "deploy", "fetcher", "parser", "renderer", "updater")
    named = {name.decode() for folder in folders for path in (ROOT / folder).rglob("*")
             if path.is_file() for name in re.findall(rb"\bdocs/[a-z-]+\.md", path.read_bytes())}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_the_page_of_settings_names_every_setting():
    listing = trawl("crawl", "--help-all").stdout.partition("\nSettings:\n")[2]
    names = re.findall(r"^  --([a-z-]+)", listing, re.M)
    page = (ROOT / "docs/settings.md").read_text()
    assert names and [name for name in names if f"`{name}`" not in page] == []


def test_the_changelog_begins_with_this_version():
    version = trawl("--version").stdout.split()[1]
    assert version in re.findall(r"^## (\d\S*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[:1]
