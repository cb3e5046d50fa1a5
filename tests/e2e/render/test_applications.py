"""Real applications are crawled whole, and all that works on other pages works on theirs."""

import json
from collections import Counter
from pathlib import Path

import pytest

from fleet import Fleet, json_lines, trawl
from outcomes import by_target
from scenarios.applications import Docsify, React, SwaggerUi, Vue
from sites import answer, gaps, most_at_once
from topologies import Cluster

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", [React, Vue, Docsify])
def test_an_application_is_crawled_whole_and_its_scripts_are_fetched_once(crawl, serve, kind):
    made = kind(6)
    site = serve({"*": made})
    done = crawl(site.url(), "--render", "auto", "-o", "out/")
    records = by_target(done.records)
    assert set(records) == {"/", *made.texts}
    assert all(records[target]["rendered"] and text in records[target]["markdown"]
               for target, text in made.texts.items())
    assert len(list(Path("out").rglob("*.md"))) == 7 and "rendered        7 pages" in done.stderr
    assert {count for target, count in Counter(site.targets()).items()
            if target.endswith((".js", ".css"))} == {1}
    assert "/lamp.png" not in site.targets() and "Finished: 7 pages" in done.stderr
    agent = "/".join(trawl("--version").stdout.split())
    assert {request.header("User-Agent") for request in site.requests} == {agent}


def test_one_page_can_be_tried_without_redis(serve):
    made = SwaggerUi(1)
    site = serve({"*": made})
    done = trawl("get", site.url("/api-0/"), "--render", "always", "--keep", "text")
    record = json.loads(done.stdout)
    assert record["rendered"] and made.texts["/api-0/"] in record["text"]
    assert "--render auto" in trawl("get", site.url("/api-0/")).stderr


def test_without_rendering_the_summary_names_the_flag_and_the_flag_then_gets_all(crawl, serve):
    site = serve({"*": React(3)})
    done = crawl(site.url())
    assert "1 page looks like an empty shell" in done.stderr and "--render auto" in done.stderr
    assert [record["rendered"] for record in done.records] == [None]
    assert [record["rendered"] for record in crawl(site.url(), "--render", "auto").records] == [
        True] * 4


@pytest.mark.parametrize("kind", [React, Vue])
def test_a_round_finds_the_change_behind_an_unchanged_shell_and_none_in_a_failed_request(
        crawl, serve, kind):
    made = kind(5)
    site = serve({"*": made})
    crawl(site.url(), "--render", "auto", "--field", "price=.price", "--retries", "1")
    made.prices[1] = "12.00"
    site.pages["/api/products/2"] = answer("busy", 503)
    done = trawl("recrawl", "--dir", "crawl", "--changed", "-o", "changed.jsonl", code=4)
    [changed] = json_lines(Path("changed.jsonl").read_text())
    assert (changed["url"], changed["fields"], changed["previous"]) == (
        site.url(kind.ROUTE.format(1)), {"price": "12.00"}, {"price": "10.00"})
    failed = by_target(json_lines(trawl("export", "--dir", "crawl").stdout))[kind.ROUTE.format(2)]
    assert (failed["error"], failed["fields"]) == ("render", {"price": "10.00"})
    assert "/api/products/2" in failed["error_detail"] and "/api/products/2" in done.stderr
    del site.pages["/api/products/2"]
    trawl("recrawl", "--dir", "crawl")
    assert {record["error"] for record in json_lines(trawl("export", "--dir", "crawl").stdout)} == {
        None}


def test_a_pages_requests_keep_the_hosts_limits_over_two_renderers(stored, serve):
    site = serve({"*": React(8)})
    stored.config(delay="30ms", render="always", field="name=h1")
    stored.start_all(fetchers=2, renderers=2)
    records = by_target(stored.run(site.url()))
    assert [records[f"/p/{n}"]["fields"]["name"] for n in range(8)] == [
        f"Lamp {n}" for n in range(8)]
    assert min(gaps(site.requests)) >= 0.03 and most_at_once(site.requests) <= 2
    assert len(site.got("/app.js")) == 1 and records["/"]["rendered"] is True
    assert stored.count("admitted") == 9 and stored.leftovers() == [] and stored.dead() == []


def test_pages_are_rendered_on_a_cluster(tmp_path, serve):
    made = Vue(3)
    site = serve({"*": made}, hosts=["127.0.0.1", "127.0.0.2", "127.0.0.3"])
    made.index = lambda _: answer(f"<div id=app></div><script src={site.url('/app.js')}></script>")
    fleet = Fleet(tmp_path, server=Cluster(tmp_path))
    try:
        fleet.config(delay=0, field="name=h1")
        fleet.start_all(renderers=1)
        records = fleet.run(*({"url": site.url("/", host), "render": "auto"}
                              for host in site.hosts))
        assert Counter(record["fields"]["name"] for record in records) == dict.fromkeys(
            [None, "Lamp 0", "Lamp 1", "Lamp 2"], 3)
        assert fleet.count("admitted") == 12 and fleet.leftovers() == []
    finally:
        fleet.close()


def test_rows_of_a_table_keep_their_routes_only_where_pages_are_rendered(crawl, serve):
    site = serve({"*": Vue(2)})
    Path("in.csv").write_text(f"url,sku\n{site.url('/#/p/0')},a\n{site.url('/#/p/1')},b\n")
    flags = ["-i", "in.csv", "--follow", "off", "--field", "name=h1"]
    assert sorted((record["meta"]["sku"], record["fields"]["name"])
                  for record in crawl(*flags, "--render", "auto").records) == [
        ("a", "Lamp 0"), ("b", "Lamp 1")]
    assert "#/p/1: stored" in trawl("why", site.url("/#/p/1"), "--dir", "crawl").stdout
    assert [record["url"] for record in crawl(*flags, "--fresh").records] == [site.url()] * 2
