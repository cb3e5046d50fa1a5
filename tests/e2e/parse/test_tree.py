"""A CSS selector gives the same values in Trawl's tree as in Chromium's."""

import pytest

import labelled_pages
import trees

pytestmark = pytest.mark.slow

# Fifteen pages that need more of the tree than omitted end tags, and seven taken at even steps.
SAMPLE = {2, 9, 11, 18, 21, 22, 28, 29, 50, 51, 64, 79, 88, 112, 139, *range(0, 140, 20)}

MARKUP = {
    "omitted parts": "<table><col><td>1<td>2<tr><th>3<tfoot><td>4</table>",
    "stray content": "<div>0<table>1<form><tr><a>2</a><td>3<input name=n></tr><p>4</table></div>",
    "parts with no table": "<div><tr><td>1<td>2</div>",
    "a table in a paragraph": "<!doctype html><p>1<table><td>2</table>3",
    "the same with quirks": "<p>1<table><td>2</table>3",
    "unclosed formatting": "<p><b>1<p><i>2</b>3<ul><li><a>4<li>5</ul>",
    "a link in a link": "<a id=x><div>1<a id=y>2</a>3</div></a>4",
    "forms": "<form id=x><div><form id=y><input name=a></form><input name=b></div><input name=c>",
    "controls": "<button>1<div><button>2</button><select><option>3<optgroup><option>4<input>",
    "items": "<li>1<div><li>2<section><li>3",
    "noscript": "<noscript><img></noscript><meta content=c><p>1<noscript><div>2</noscript>3",
    "template": "<div><template><p>1</template></div><p>2",
    "svg": "<a><svg><g class=g></a><p>1<svg><title>2</title><span>3",
    "a second body": "<body><p>1<body class=b><html lang=en>",
}


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    made = trees.Chromium(tmp_path_factory.mktemp("chromium"))
    yield made
    made.close()


def differences(chromium, html):
    compared = trees.compare(chromium, html)
    assert compared
    return {selector: both for selector, both in compared.items() if both[0] != both[1]}


@pytest.mark.parametrize("kind", MARKUP)
def test_careless_markup_gives_the_fields_that_it_gives_in_chromium(chromium, kind):
    assert differences(chromium, MARKUP[kind]) == {}


@pytest.mark.skipif(not labelled_pages.PAGES.exists(),
                    reason="TRAWL_CONFORMANCE_DIR lacks the public test set pages")
def test_real_pages_give_the_fields_that_they_give_in_chromium(chromium):
    found = {number: list(differences(chromium, html)) for number, html in trees.pages(SAMPLE)}
    assert found == {number: [] for number in SAMPLE}
