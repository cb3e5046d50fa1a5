"""How a run in a folder ends: its last lines, its output file, and its exit code."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from fleet import BIN, follow_advice, json_lines, trawl
from outcomes import by_target, rows
from scenarios.outages import FailingSite
from scenarios.shop import Shop
from sites import answer, page, tree


@pytest.mark.slow
def test_max_time_stops_with_4_and_the_printed_command_finishes(crawl, serve):
    site = serve({"*": tree(60)})
    done = crawl(site.url("/p/0"), "--delay", "30ms", "--max-time", "600ms", "-o", "f.csv", code=4)
    assert len(rows(Path("f.csv").read_text())) < 60 and "--max-time has passed" in done.stderr
    assert "The crawl is complete." in follow_advice(done).stderr
    assert len(rows(Path("f.csv").read_text())) == len(site.got()) == 60
    done = trawl("recrawl", "--dir", "crawl", "--max-time", "600ms", code=4)
    assert "round 2 is unfinished" in follow_advice(done).stderr and len(site.got()) == 120
    crawl("--max-time", "soon", code=2)


@pytest.mark.slow
def test_the_signal_that_timeout_sends_twice_counts_once(serve):
    site = serve({"*": tree(1000)})
    for n in range(4):
        done = subprocess.run(["timeout", "2", BIN / "trawl", "crawl", site.url("/p/0"), "-o",
                               f"{n}.csv"], capture_output=True, text=True)
        assert "The same command resumes" in done.stderr and rows(Path(f"{n}.csv").read_text())


def test_a_good_file_is_left_if_no_seed_answers_and_the_same_command_tries_again(crawl, running):
    site = running(FailingSite(tree(3)))
    site.go_down()
    Path("f.csv").write_text("good")
    assert "run the same command again" in crawl(site.url("/p/0"), "-o", "f.csv", code=1).stderr
    assert Path("f.csv").read_text() == "good"
    site.come_back()
    crawl(site.url("/p/0"), "-o", "f.csv")
    assert [row["status"] for row in rows(Path("f.csv").read_text())] == ["200"] * 3


@pytest.fixture
def undelivered(crawl, serve):
    """A shop whose second round has found 8 changes, and could not write them."""
    shop = Shop(20)
    crawl(serve({"*": shop}).url(), "--field", "price=.price")
    shop.prices.update(dict.fromkeys(range(8), "12"))
    os.symlink("/dev/full", "c.jsonl")
    done = trawl("recrawl", "--dir", "crawl", "--changed", "-o", "c.jsonl", code=1)
    assert "No space left" in done.stderr and "the same command writes it" in done.stderr
    os.remove("c.jsonl")
    return shop


def changes(name="c.jsonl"):
    return [record["round"] for record in json_lines(Path(name).read_text())]


def test_changes_that_could_not_be_written_are_delivered_by_the_same_command(undelivered):
    for wanted in ([2] * 8, []):
        trawl("recrawl", "--dir", "crawl", "--changed", "-o", "c.jsonl")
        assert changes() == wanted


def test_next_weeks_run_delivers_them_beside_its_own(undelivered):
    note = Path("crawl/last-round")
    note.write_text(json.dumps({**json.loads(note.read_text()), "written_ms": 1}))
    undelivered.prices[19] = "13"
    done = trawl("recrawl", "--dir", "crawl", "--changed", "-o", "c.jsonl")
    assert changes() == [3] and changes("c.round-2.jsonl") == [2] * 8
    assert "c.round-2.jsonl" in done.stderr


def test_a_cut_body_is_flagged_never_conditional_and_fetched_again_under_a_higher_cap(crawl, serve):
    def long_page(request):
        if request.header("If-None-Match"):
            return answer(status=304, type=None)
        return answer("<p>" + "x " * 2000 + "<b>end</b><a href=/late>x</a>",
                      headers={"ETag": '"1"'})

    site = serve({"/": page("", "/long"), "/long": long_page, "/late": page()})
    done = crawl(site.url(), "--max-body", "1KB", "--field", "b=b", "-o", "f.csv")
    assert "1 page was not read whole" in done.stderr and "raise --max-body" in done.stderr
    assert [row["truncated"] for row in rows(Path("f.csv").read_text())] == ["false", "true"]
    cut = by_target(json_lines(trawl("recrawl", "--dir", "crawl", "-o", "-").stdout))["/long"]
    assert cut["truncated"] and cut["change"] != "unchanged"
    assert [request.header("If-None-Match") for request in site.got("/long")] == [None, None]
    done = crawl("--max-body", "1MB")
    whole = by_target(done.records)
    assert not whole["/long"]["truncated"] and whole["/long"]["fields"] == {"b": "end"}
    assert "/late" in whole and len(site.got("/")) == 2 and "too large" not in done.stderr


@pytest.mark.slow
def test_a_page_past_the_default_cap_leaves_the_crawl_incomplete_until_it_is_raised(crawl, serve):
    filler = " " * (11 << 20)
    site = serve({"/": page("", "/long", "/blob"), "/late": page(),
                  "/long": answer(f"<p>{filler}<a href=/late>x</a>"),
                  "/blob": answer("\0" + filler, type="application/octet-stream")})
    for done in crawl(site.url(), code=4), trawl("recrawl", "--dir", "crawl", code=4):
        assert "the rest of 1 page that is longer than max-body" in done.stderr
        assert done.stderr.endswith("--dir crawl --max-body=128MB\n")
    status = json.loads(trawl("status", "--dir", "crawl", "--json").stdout)
    assert (status["complete"], status["partial_pages"]) == (False, 1)
    assert "--max-body=128MB" in trawl("wait", "--dir", "crawl", code=4).stderr
    assert "/late" in by_target(crawl("--max-body=128MB").records)


@pytest.mark.slow
def test_links_past_the_cap_on_one_page_leave_the_crawl_incomplete(crawl, serve):
    site = serve({"/": answer("".join(f"<a href=/{n}.zip>" for n in range(50_001)))})
    done = crawl(site.url(), code=4)
    assert done.records[0]["truncated"] and "1 page past a fixed limit" in done.stderr
    assert not crawl(site.url(), "--fresh", "--max-depth", 0).records[0]["truncated"]


@pytest.mark.slow
def test_a_page_past_the_cap_on_nodes_is_flagged_too(crawl, serve):
    site = serve({"/": answer("<table>" + "<tr><td>1<td>2<td>3" * 200_000 + "</table><b>end</b>")})
    done = crawl(site.url(), "--field", "b=b", code=4)
    assert done.records[0]["truncated"] and "1 page was not read whole" in done.stderr


def test_markdown_cannot_be_exported_until_it_is_kept(crawl, serve):
    site = serve({"/": answer("<title>T</title><p>Some words.</p>")})
    crawl(site.url())
    assert "--keep markdown" in trawl("export", "--dir", "crawl", "-o", "md/", code=1).stderr
    assert not Path("md").exists()
    crawl(site.url(), "--keep", "markdown")
    trawl("export", "--dir", "crawl", "-o", "md/")
    assert "Some words." in next(Path("md").rglob("*.md")).read_text()
