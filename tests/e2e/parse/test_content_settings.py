"""The user says what a page's main content is."""

import json
from pathlib import Path

import pytest

from fleet import json_lines, trawl
from outcomes import by_target
from sites import answer

STORY = "The lamp was lit at dusk, and it burned until the boats were home. " * 6
PAGE = (f"<title>Lamps</title><article><h1>Lamps</h1><p>{STORY}</p><p class=ad>Buy oil now.</p>"
        "<p class=note>See <a href=/brass>brass</a> <img src=/a.png alt=wick> here.</p></article>"
        "<footer><p id=hours>Open daily.</p><p id=street>Quay Street.</p></footer>")


def parse(*flags, path="/", settings=None, code=0):
    Path("page.html").write_text(PAGE)
    if settings:
        Path("crawl.yaml").write_text(settings)
        flags += ("-f", "crawl.yaml")
    done = trawl("parse", "page.html", "--url", "http://a.test" + path, "--keep", "text,markdown",
                 *flags, code=code)
    done.record = json.loads(done.stdout or "null")
    return done


def text(*flags, **options):
    return parse(*flags, **options).record["text"].strip()


@pytest.fixture
def site(serve):
    return serve({"/": answer(PAGE), "/brass": answer(f"<article><p>Brass. {STORY}</article>")})


def test_the_content_is_what_any_selector_chooses_in_the_order_of_the_page():
    assert text("--content", "#street", "--content", "xpath://*[@id='hours']") == (
        "Open daily.\n\nQuay Street.")


def test_exclusions_are_dropped_from_chosen_and_from_guessed_content():
    assert text("--content", "footer", "--content-exclude", "#hours") == "Quay Street."
    guessed = text("--content-exclude", ".note")
    assert "dusk" in guessed and "brass" not in guessed


def test_without_markdown_links_links_and_images_become_their_text():
    assert "[brass](http://a.test/brass)" in parse().record["markdown"]
    assert "See brass wick here." in parse("--markdown-links", "off").record["markdown"]


RULES = """
content: footer
content-exclude: ['#hours']
markdown-links: off
rules:
  - url: /story
    content: [.ad, .note, '#hours']
    markdown-links: on
  - url: /story/short
    content-exclude: .note
  - url: /story/guessed
    content: []
"""


def test_a_matching_rule_wins_over_the_settings_and_exclusions_add_up():
    assert text(settings=RULES) == "Quay Street."
    story = parse(path="/story", settings=RULES).record["markdown"]
    assert story.startswith("Buy oil now.\n\nSee [brass](") and "Open daily" not in story
    assert text(path="/story/short", settings=RULES) == "Buy oil now."
    assert "dusk" in text(path="/story/guessed", settings=RULES)


def test_these_settings_alone_give_a_record_no_fields():
    assert "fields" not in parse("--content", "footer").record
    assert "fields" not in parse(path="/story", settings=RULES).record
    with_fields = RULES + "    fields: {name: h1}\n"
    assert parse(path="/story/guessed", settings=with_fields).record["fields"] == {"name": "Lamps"}


@pytest.mark.parametrize("selector", [".absent", "xpath://a/@href", "xpath:count(//p)"])
def test_a_selector_that_matches_no_element_leaves_the_guess(selector):
    done = parse("--content", selector)
    assert done.record["text"] == parse().record["text"]
    assert "match nothing" in done.stderr


@pytest.mark.parametrize("settings, message", [
    ("keep: text\ncontent: 'p['", "line 2: content: "),
    ("content-exclude: [p, 'xpath://p[']", "content-exclude 2: "),
    ("content: 'json:a'", "use CSS or xpath:"),
    ("content: 'p, a@href'", "it must select elements"),
    ("content: #main", "'single quotes'"),
    ("rules: [{content: 'p::text'}]", "rule 1: content: it must select elements"),
    ("rules: [{content: {a: b}}]", "rule 1: content: expected a selector"),
    ("rules: [{markdown-links: never}]", "rule 1: markdown-links: expected"),
])
def test_a_bad_selector_is_refused_when_it_is_set(settings, message):
    assert message in parse(settings=settings, code=2).stderr


def test_get_takes_the_settings(site):
    done = trawl("get", site.url(), "--keep", "text", "--content", "#hours")
    assert json.loads(done.stdout)["text"].strip() == "Open daily."


def test_reparse_takes_the_settings(crawl, site):
    crawl(site.url(), "--keep", "body,text")
    trawl("reparse", "--dir", "crawl", "--content", "#hours", "-o", "again.jsonl")
    record = by_target(json_lines(Path("again.jsonl").read_text()))["/"]
    assert "fields" not in record
    assert record["text"].strip() == "Open daily."


def test_the_summary_counts_the_pages_on_which_the_selectors_now_match_nothing(crawl, site):
    flags = site.url(), "--keep", "text", "--content"
    assert "matched nothing on 2 pages" in crawl(*flags, ".absent").stderr
    assert "matched nothing on 1 page," in crawl(*flags, "#hours").stderr
    assert "matched nothing" not in crawl(*flags, "p").stderr


def test_a_folder_catches_up_with_changed_settings(crawl, site):
    crawl(site.url(), "--keep", "text")
    done = crawl(site.url(), "--keep", "text", "--content", "#hours")
    assert "brought up to date" in done.stderr
    assert by_target(done.records)["/"]["text"].strip() == "Open daily."
