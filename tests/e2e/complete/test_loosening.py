"""From a trial to the full crawl: a limit is loosened, and the same command goes on."""

import json
import shlex
from collections import Counter

import pytest

from fleet import eventually, json_lines, trawl
from outcomes import by_target, rows
from sites import Gate, answer, page, redirect, tree

LONG = "/docs/" + "x" * 200


def pages(other):
    """A site with something for every limit to stop."""
    grown = tree(40, fanout=3)
    return {
        "/docs/": answer(
            '<a href=/p/0>x</a> <a href=/docs/a>x</a> <a href=/docs/hidden rel=nofollow>x</a>'
            f'<img src=/docs/logo.png> <a href={other.url("/p/0")}>x</a> <a href={LONG}>x</a>'
            '<a href=/docs/r/r/r/>x</a> <a href=/docs/day/1>x</a> <a href=/docs/moved>x</a>'
            + "".join(f"<a href=/docs/q?v={n}>x</a>" for n in range(6))),
        "/docs/a": page("A", "/docs/b"), "/docs/hidden": page("Hidden", "/docs/behind"),
        "/docs/moved": redirect("/p/39"), "/docs/logo.png": answer("png", type="image/png"),
        **{f"/docs/day/{n}": page("Day", f"/docs/day/{n + 1}") for n in range(8)},
        "*": lambda request: grown(request) or page(request.target)}


def essence(records):
    return {r["url"]: (r["status"], r["title"]) for r in records}


@pytest.mark.slow
@pytest.mark.parametrize("tight, loose, fetches_again", [
    ("--max-pages 7", "--max-pages 5000", False),
    ("--max-depth 1", "--max-depth 3", False),
    ("--max-host-pages 5", "--max-host-pages none", False),
    ("--include /docs/", "--include ''", False),
    ("--exclude /p/ --exclude /day/", "--exclude /day/", False),
    ("--max-pages 9 --max-depth 1", "--max-pages none --max-depth 2", False),
    ("--nofollow obey", "--nofollow ignore", False),
    ("--max-url-length 100", "--max-url-length 1000", False),
    ("--max-segment-repeats 2", "--max-segment-repeats 3", False),
    ("--max-query-variants 2", "--max-query-variants 100", False),
    ("--max-series 2", "--max-series 100", False),
    ("--scope prefix", "--scope host", True),
    ("--scope host", "--scope any", True),
    ("--assets off", "--assets on", True),
    ("--follow off", "--follow on", True)])
def test_a_loosened_crawl_equals_a_fresh_one(crawl, serve, tight, loose, fetches_again):
    other = serve({"*": tree(4)}, ["127.0.0.2"])
    site = serve(pages(other))
    seed = site.url("/docs/"), "--allow-net", "127.0.0.2"
    trial = crawl(*seed, *shlex.split(tight))
    done = crawl(*seed, *shlex.split(loose))
    assert fetches_again or set(Counter(site.targets()).values()) == {1}
    fresh = crawl(*seed, *shlex.split(loose), "--fresh")
    assert len(trial.records) < len(done.records)
    assert essence(done.records) == essence(fresh.records)
    assert f"{sum(r['status'] == 200 for r in fresh.records)} 2xx" in done.stderr


@pytest.mark.slow
def test_a_fleet_goes_on_when_a_limit_is_raised(stored, serve):
    site = serve({"*": tree(100)}, ["127.0.0.1", "127.0.0.2"])
    stored.config(max_pages=20, exclude="/p/3")
    stored.start_all()
    assert len(stored.run(*(site.url("/p/0", host) for host in site.hosts))) == 20
    stored.config(max_pages=60)
    stored.wait()
    assert len(stored.records()) == 60
    stored.config(max_pages="none", exclude="")
    stored.wait()
    assert len(stored.records()) == len(site.got()) == 200
    assert trawl("export", "--store", stored.store, "--deferred").stdout == ""


def test_under_max_pages_a_slow_host_keeps_its_share_and_what_is_left_is_given_out(fleet, serve):
    quick, small = serve({"*": tree(200)}), serve({"*": tree(4)}, ["127.0.0.2"])
    slow = serve({"*": (gate := Gate(tree(200)))}, ["127.0.0.3"])
    fleet.config(max_pages=60)
    fleet.start_all()
    fleet.push(*(site.url("/p/0") for site in (quick, small, slow)))
    eventually(lambda: fleet.count("done") >= 24)
    gate.open()
    fleet.wait()
    assert [len(site.got()) for site in (quick, small, slow)] == [28, 4, 28]


def test_what_is_put_off_is_listed_counted_and_explained(crawl, serve):
    site = serve({"/": page("", "/a", "/cart"), "/a": page("", "/deep")})
    done = crawl(site.url(), "--max-depth", "1", "--exclude", "/cart")
    assert "complete within its limits" in done.stderr and "raise --max-depth" in done.stderr
    deferred = [{"url": site.url("/cart"), "reason": "exclude", "parent": site.url(), "depth": 1},
                {"url": site.url("/deep"), "reason": "depth", "parent": site.url("/a"), "depth": 2}]
    export = "export", "--dir", "crawl", "--deferred"
    assert json_lines(trawl(*export).stdout) == deferred
    assert rows(trawl(*export, "--format", "csv").stdout) == [
        {key: str(value) for key, value in link.items()} for link in deferred]
    assert trawl(*export, "--host", "other.test").stdout == ""
    trawl(*export, "--changed", code=2)
    for link in deferred:
        why = json.loads(trawl("why", "--dir", "crawl", link["url"], "--json").stdout)
        assert why["rule"] == link["reason"] and link["parent"] in why["lines"][0]
    assert "The crawl is complete." in crawl("--exclude", "", "--max-depth", "none").stderr


def test_a_seed_that_says_nofollow_names_the_cure_and_robots_txt_still_holds(crawl, serve):
    site = serve({"/": answer("<meta name=robots content=nofollow><a class=n href=/a>a</a>"
                              "<a href=/b>b</a><a href=/private>c</a>"),
                  "/robots.txt": answer("User-agent: *\nDisallow: /private", type="text/plain"),
                  "*": page()})
    assert "add --nofollow ignore" in crawl(site.url()).stderr
    crawl(site.url(), "--nofollow", "ignore")
    assert sorted(site.targets()) == ["/", "/a", "/b"]
    with open("crawl.yaml", "w") as file:
        file.write("rules:\n  - url: .\n    follow: a.n\n")
    assert by_target(crawl(site.url(), "--fresh", "-f", "crawl.yaml").records).keys() == {"/", "/a"}


@pytest.mark.parametrize("keep, requests", [("links", 21), ("body", 11)])
def test_changed_fields_fetch_again_or_parse_the_kept_bodies(crawl, serve, keep, requests):
    site = serve({"/p/9": answer("png", type="image/png"), "*": tree(11)})
    crawl(site.url("/p/0"), "--keep", keep, "--field", "a=a")
    done = crawl(site.url("/p/0"), "--field", "name=title")
    assert [r["fields"] for r in done.records if r["title"]] == [
        {"name": r["title"]} for r in done.records if r["title"]]
    assert len(site.got()) == requests and "11 2xx" in done.stderr
    assert "finished crawl of 11 pages" in crawl(site.url("/p/0")).stderr
