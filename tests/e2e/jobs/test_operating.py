"""pause, resume, retry, cancel, and the results list."""

import pytest

from fleet import by_url, eventually
from sites import answer, free_port, page, redirect

HOSTS = ["127.0.0.1", "127.0.0.2"]


def test_the_crawl_and_one_host_can_be_paused(fleet, serve):
    site = serve({"*": page()}, HOSTS)
    fleet.start_all()
    fleet.trawl("pause")
    fleet.trawl("pause", HOSTS[1])
    fleet.push(*(site.url(f"/{n}", host) for n in range(5) for host in HOSTS))
    eventually(lambda: fleet.count("waiting") == 10)
    assert fleet.status()["state"] == "paused" and site.requests == []
    fleet.trawl("resume")
    eventually(lambda: fleet.count("done") == 5)
    assert {r.host for r in site.requests} == {HOSTS[0]}
    assert fleet.status()["paused_hosts"] == [HOSTS[1]]
    fleet.trawl("resume", HOSTS[1])
    fleet.wait()
    assert len(site.got()) == 10


def test_dead_jobs_are_retried_by_error_or_host_and_their_records_mended(fleet, serve):
    site = serve({"/": page("", "/bad"), "/bad": answer(status=500)}, HOSTS)
    fleet.config(retries=0)
    fleet.start_all()
    closed = f"http://127.0.0.3:{free_port()}/"
    own_row = {"url": site.url("/bad", HOSTS[1]), "id": "x", "headers": {"X-Kept": "1"}}
    fleet.run(site.url(), own_row, closed, "junk")
    site.pages["/bad"] = page("Mended")
    assert "Queued 1 " in fleet.trawl("retry", "--error", "http_status", "--host", HOSTS[0]).stdout
    assert "Queued 1 " in fleet.trawl("retry", "--error", "http_status").stdout
    fleet.wait()
    records = by_url(fleet.records())
    link = records[site.url("/bad")]
    assert (link["title"], link["depth"], link["parent"]) == ("Mended", 1, site.url())
    assert records[own_row["url"]]["title"] == "Mended"
    assert site.got("/bad", HOSTS[1])[-1].header("X-Kept") == "1"
    assert sorted(entry["error"] for entry in fleet.dead()) == ["connect", "invalid_job"]


def test_waiting_jobs_are_cancelled_by_id_or_host_and_recorded(fleet, serve):
    site = serve({"*": page()}, HOSTS)
    fleet.start_all()
    fleet.trawl("pause")
    later = "2099-01-01T00:00:00Z"
    fleet.push({"url": site.url("/a"), "id": 17},
               {"url": site.url("/b"), "id": "17", "priority": 3},
               {"url": site.url("/c"), "id": 17, "not_before": later},
               {"url": site.url("/kept"), "id": 170},
               {"url": site.url("/later", HOSTS[1]), "not_before": later},
               *(site.url(f"/{n}", HOSTS[1]) for n in range(2500)))
    eventually(lambda: fleet.count("waiting") == 2505)
    assert fleet.trawl("cancel", "--id", "17").stdout == "Cancelled 3 jobs.\n"
    assert fleet.trawl("cancel", "--host", HOSTS[1]).stdout == "Cancelled 2501 jobs.\n"
    eventually(lambda: fleet.count("done") == 2504)
    fleet.trawl("resume")
    fleet.wait()
    assert site.targets() == ["/kept"] and fleet.leftovers() == []
    assert sum((r["outcome"], r["error"]) == ("refused", "cancelled")
               for r in fleet.records()) == 2504


@pytest.mark.slow
@pytest.mark.parametrize("which, kept", [
    (["--all"], []), (["--host", HOSTS[1]], ["/a", "/b"]), (["--id", "17"], ["/b", "/c"]),
    (["--host", HOSTS[1], "--id", "17"], ["/a", "/b", "/c"])], ids=["all", "host", "id", "both"])
def test_jobs_in_the_inbox_are_cancelled_and_later_ones_are_not(fleet, serve, which, kept):
    site = serve({"*": page()}, HOSTS)
    fleet.push({"url": site.url("/a"), "id": 17}, site.url("/b"), site.url("/c", HOSTS[1]),
               {"url": site.url("/d", HOSTS[1]), "id": 17})
    assert "in the inbox" in fleet.trawl("cancel", *which).stdout
    fleet.push({"url": site.url("/late", HOSTS[1]), "id": 17})
    fleet.start_all()
    fleet.wait()
    assert sorted(site.targets()) == [*kept, "/late"] and fleet.leftovers() == []
    assert sum(record["error"] == "cancelled" for record in fleet.records()) == 4 - len(kept)


def test_every_pushed_job_gets_an_answer_in_the_results_list(fleet, serve):
    site = serve({"/": page("Home"), "/old": redirect("/")})
    fleet.config(results_list="trawl:results")
    fleet.start_all()
    fleet.run({"url": site.url(), "id": 1}, {"url": site.url(), "id": 2}, {"id": 3, "url": 0})
    answers = {r["id"]: r for r in fleet.results("trawl:results")}
    assert {key: (r["outcome"], r["error"]) for key, r in answers.items()} == {
        1: ("fetched", None), 2: ("duplicate", None), 3: ("refused", "invalid_job")}
    assert answers[2].keys() == answers[1].keys() and answers[2]["url"] == site.url()
    assert "own keys" in fleet.trawl("config", "results-list=trawl:fetch", code=2).stderr


def test_a_full_results_list_slows_the_crawl_and_loses_nothing(fleet, serve):
    site = serve({"*": page()})
    fleet.config(results_list="out", max_results=20)
    fleet.start_all()
    fleet.push(*(site.url(f"/{n // 2}") for n in range(200)))
    for _ in range(200):
        assert fleet.redis.llen("out") <= 20
        assert fleet.redis.blpop("out", 50)
    fleet.wait()
    assert fleet.redis.llen("out") == 0 and len(fleet.records()) == 100
