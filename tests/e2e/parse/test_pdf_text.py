"""What the text, Markdown and title of a PDF are."""

import json
from pathlib import Path

import pytest

from fleet import trawl
from pdfs import PICTURE, lines, pdf, text

DUSK = ["The lamp was lit at dusk by the keeper of the",
        "light, and it burned there until all of the boats",
        "had come home from the sea to the harbour."]
DAWN = ["The nets were hung at dawn on the long wall of",
        "the quay, and they dried there until all of the",
        "crews had come down again from their houses."]
PROSE = "\n\n".join(" ".join(rows) for rows in (DUSK, DAWN))


def read(*pages, **options):
    Path("a.pdf").write_bytes(pdf(*pages, **options))
    done = trawl("parse", "a.pdf", "--url", "http://a.test/a.pdf", "--keep", "text,markdown")
    return json.loads(done.stdout)


def test_lines_become_paragraphs_where_a_space_or_an_indent_parts_them():
    assert read(lines(72, 200, DUSK) + lines(72, 244, DAWN))["text"] == PROSE
    indented = lines(72, 200, DUSK) + text(84, 236, DAWN[0]) + lines(72, 248, DAWN[1:])
    assert read(indented)["markdown"] == PROSE + "\n"


def test_a_hyphen_at_the_end_of_a_line_stays_only_if_it_belongs_to_the_word():
    rows = ["The re-entry of the fleet was a very memo-",
            "rable sight for all who had seen its last re-",
            "entry, and it was told of by word of mouth-to-",
            "mouth kind as far away as the Anglo-",
            "Saxon shore."]
    assert read(lines(72, 200, rows))["text"] == (
        "The re-entry of the fleet was a very memorable sight for all who had seen its last "
        "re-entry, and it was told of by word of mouth-to-mouth kind as far away as the "
        "Anglo-Saxon shore.")


@pytest.mark.parametrize("drawn", [
    lines(72, 200, DUSK) + lines(320, 200, DAWN),
    lines(320, 200, DAWN) + lines(72, 200, DUSK),
    b"".join(text(72, 200 + 12 * i, DUSK[i]) + text(320, 200 + 12 * i, DAWN[i]) for i in range(3))],
    ids=["in order", "right first", "row by row"])
def test_columns_are_read_in_turn_however_they_are_drawn(drawn):
    heading = "A day and a night in the life of a small harbour"
    assert read(drawn + text(72, 170, heading, 18))["markdown"] == f"# {heading}\n\n{PROSE}\n"


def test_headings_lists_code_and_tables_have_their_markdown():
    table = [("Name", "Price"), ("Lamp", "19.90"), ("Rope", "5")]
    record = read(
        text(72, 100, "Harbour", 20) + text(72, 140, "Night", 14) + lines(72, 170, DUSK)
        + text(72, 220, "Stores", font="bold") + lines(72, 240, ["• Oil", "• Wicks"])
        + lines(72, 280, ["1. Trim it.", "2. Light it."]) + text(72, 330, "Day", 14)
        + lines(72, 360, ["if (lit) {", "    wait(1,   2);", "}"], font="mono")
        + b"".join(text(72, 420 + 12 * i, a) + text(200, 420 + 12 * i, b)
                   for i, (a, b) in enumerate(table)))
    assert record["markdown"].split("\n\n") == [
        "# Harbour", "## Night", " ".join(DUSK), "### Stores", "- Oil\n- Wicks",
        "1. Trim it.\n2. Light it.", "## Day", "```\nif (lit) {\n    wait(1,   2);\n}\n```",
        "| Name | Price |\n| --- | --- |\n| Lamp | 19.90 |\n| Rope | 5 |\n"]
    assert record["text"].endswith("}\n\nName\tPrice\nLamp\t19.90\nRope\t5")


def test_text_stays_text_in_markdown():
    record = read(text(72, 200, "# <script>a</script> *b* [c](d) &amp;") + text(72, 240, "• > e"))
    assert record["text"] == "# <script>a</script> *b* [c](d) &amp;\n\n> e"
    assert record["markdown"] == r"\# \<script>a\</script> \*b\* \[c\](d) \&amp;" + "\n\n- \\> e\n"


def test_a_power_does_not_run_into_its_base():
    drawn = text(72, 200, "10") + text(83.2, 196, "6", 7) + text(90, 200, "lamps")
    assert read(drawn)["text"] == "10^6 lamps"


def test_spaced_out_letters_are_closed_up():
    assert read(text(72, 200, "O L D   H A R B O U R"))["text"] == "OLD HARBOUR"


def test_a_sentence_goes_on_past_footnotes_running_headers_and_page_numbers():
    def sheet(number, body):
        return text(72, 40, "Harbour Yearbook") + text(300, 760, f"Page {number} of 2") + body

    first = lines(72, 660, DUSK[:2]) + text(72, 700, "1 Of brass.", 8)
    second = text(72, 100, DUSK[2]) + lines(72, 124, DAWN) + text(72, 700, "2 Of hemp.", 8)
    assert read(sheet(1, first), sheet(2, second))["text"].split("\n\n") == [
        " ".join(DUSK), "1 Of brass.", " ".join(DAWN), "2 Of hemp."]


def test_what_only_resembles_a_running_line_is_kept():
    pages = [text(72, 60, f"Chapter {n}", 18) + lines(72, 200, DUSK)
             + text(72, 740, f"Total {total}") for n, total in ((1, 40), (2, 75), (3, 12))]
    found = read(*pages)["text"]
    assert all(part in found for part in ("Chapter 1", "Chapter 3", "Total 40", "Total 12"))
    assert read(text(72, 60, "Sheet 1"), text(72, 60, "Sheet 2"))["text"] == "Sheet 1\n\nSheet 2"


@pytest.mark.parametrize("declared, title", [
    ("Der Hafen – 港", "Der Hafen – 港"), (None, "The Harbour"), ("Untitled-1", "The Harbour"),
    ("Microsoft Word - final2.docx", "The Harbour"), ("paper.dvi", "The Harbour")])
def test_the_title_is_the_documents_own_if_that_is_real_or_else_its_first_pages(declared, title):
    stamp = text(30, 500, "archive:2701.1", 24, matrix="0 1 -1 0")
    first = text(72, 80, "Report 7") + text(72, 120, "The Harbour", 18) + lines(72, 200, DUSK)
    assert read(stamp + first, text(72, 120, "Part Two", 30), title=declared)["title"] == title


def test_a_scan_has_the_text_that_ocr_has_laid_beneath_it():
    assert read(PICTURE + lines(72, 200, DUSK, is_hidden=True))["text"] == " ".join(DUSK)


def test_a_file_that_opens_without_a_password_is_read():
    assert read(lines(72, 200, DUSK), password="")["text"] == " ".join(DUSK)
