"""A site's bad day costs time, and no pages."""

import re
import time

import pytest

from fleet import BIN, Daemon, eventually, follow_advice, json_lines, trawl
from outcomes import by_target
from scenarios.outages import WAYS, FailingSite
from scenarios.shop import Shop
from servers import Dns
from sites import answer, free_port, page, tree


@pytest.fixture
def failing(running):
    return lambda *args, **options: running(FailingSite(*args, **options))


def statuses(records):
    return [(record["status"], record["attempts"]) for record in records]


@pytest.mark.slow
@pytest.mark.parametrize("way, robots", [(way, "obey") for way in WAYS] + [("refusal", "ignore"),
                                                                           ("gateway", "ignore")])
def test_a_site_that_is_down_in_mid_crawl_is_waited_for(crawl, failing, way, robots):
    site = failing(tree(120), way, at_request=15)
    site.come_back_after(2.5)
    done = crawl(site.url("/p/0"), "--timeout", "500ms", "--robots", robots)
    assert statuses(done.records) == [(200, 1)] * 120
    assert "is down, so its jobs wait for up to" in done.stderr and "is back" in done.stderr
    assert "The crawl is complete." in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("way", ["refusal", "gateway"])
def test_a_chain_with_one_job_at_a_time_is_waited_for_too(crawl, failing, way):
    site = failing(tree(8, fanout=1), way, at_request=4)
    site.come_back_after(1.5)
    assert statuses(crawl(site.url("/p/0")).records) == [(200, 1)] * 8


def test_a_host_that_has_never_answered_is_waited_for_if_it_has_many_jobs(fleet, failing, running):
    site, dns = failing(page()), running(Dns({}))
    fetcher = fleet.start_all(fetcher_args=["--dns-server", dns.address])[0]
    fleet.push(*(site.url(f"/{n}", "shop.test") for n in range(50)))
    eventually(lambda: "so its jobs wait" in fetcher.log())
    dns.names["shop.test"] = ["127.0.0.1"]
    fleet.wait()
    assert statuses(fleet.records()) == [(200, 1)] * 50


@pytest.mark.slow
def test_pages_that_fail_on_a_site_that_is_up_are_only_failed_pages(crawl, serve):
    good = tree(60, fanout=59)
    site = serve({"*": lambda r: answer("", 502) if re.fullmatch("/p/[1-3].", r.target) else good})
    done = crawl(site.url("/p/0"))
    assert sorted(statuses(done.records)) == [(200, 1)] * 30 + [(502, 4)] * 30
    assert "is down" not in done.stderr


def test_dead_links_and_callers_get_their_answer_while_others_wait(fleet, failing):
    site = failing(tree(100), at_request=15)
    fleet.start_all()
    fleet.push(site.url("/p/0"))
    status = eventually(lambda: (found := fleet.status())["down"] and found)
    assert status["down"][0]["origin"] == site.url("") and not status["complete"]
    assert eventually(lambda: fleet.status()["bottleneck"]["kind"] == "outage")
    assert "an outage" in fleet.trawl("why", "127.0.0.1").stdout
    assert fleet.ask({"url": site.url("/asked")})["error"] == "connect"
    fleet.push(*(f"http://127.0.0.{n}:{free_port()}/" for n in range(2, 12)))
    eventually(lambda: len(fleet.dead()) == 11)
    site.come_back()
    fleet.wait()
    assert statuses(fleet.records()).count((200, 1)) == 100 and fleet.leftovers() == []


def test_a_port_that_is_down_holds_up_no_other_of_its_host(fleet, failing, serve):
    down, other = failing(tree(100), at_request=15), serve({"*": tree(30)})
    fleet.start_all()
    fleet.push(down.url("/p/0"))
    eventually(lambda: fleet.status()["down"])
    fleet.push(other.url("/p/0"))
    eventually(lambda: len(other.got()) == 30)


@pytest.mark.slow
def test_the_progress_line_says_what_is_waited_for_and_until_when(failing, tmp_path):
    site = failing(tree(100), at_request=15)
    run = Daemon([BIN / "trawl", "crawl", site.url("/p/0"), "--delay", "0"], tmp_path / "log")
    try:
        eventually(lambda: re.search(rf"waiting for {site.url('')} until 20\d\d-.*: ", run.log()))
        site.come_back()
        assert run.process.wait(60) == 0
    finally:
        run.kill()


@pytest.mark.slow
def test_past_max_outage_the_crawl_is_incomplete_and_the_same_command_gets_the_rest(crawl, failing):
    site = failing(tree(120), "gateway", at_request=15)
    args = site.url("/p/0"), "--max-outage", "1s", "-o", "all.jsonl"
    done = crawl(*args, code=4)
    assert "Finished" not in done.stderr and "The crawl is incomplete." in done.stderr
    missing = sum(record["outcome"] == "failed" for record in json_lines(open("all.jsonl").read()))
    assert missing > 20 and f"{missing} pages of 127.0.0.1" in done.stderr
    assert "incomplete" in trawl("status", "--dir", "crawl").stdout
    trawl("wait", "--dir", "crawl", code=4)
    crawl(*args, code=4)
    site.come_back()
    done = crawl(*args)
    assert statuses(done.records) == [(200, 1)] * 120
    assert "120 2xx" in done.stderr and "errors" not in done.stderr


def test_the_printed_command_has_the_flags_of_the_process_and_not_fresh(crawl, failing):
    site = failing(tree(60), at_request=15)
    done = crawl(site.url("/p/0"), "--max-outage", "0", "--fresh", "--store", "my pages.db",
                 "--bearer-token", "sesame", "-o", "it's.jsonl", code=4)
    assert "sesame" not in done.stderr
    site.come_back()
    follow_advice(done)
    assert statuses(json_lines(open("it's.jsonl").read())) == [(200, 1)] * 60
    assert len(site.got("/p/2")) == 1


def test_a_seed_whose_host_is_down_leaves_a_crawl_incomplete_at_once(crawl, failing, serve):
    up, down = serve({"*": tree(5)}), failing(tree(5), hosts=["127.0.0.2"])
    down.go_down()
    done = crawl(up.url("/p/0"), down.url("/p/0"), code=4)
    assert "1 page of 127.0.0.2" in done.stderr and "so its jobs wait" not in done.stderr
    down.come_back()
    assert "10 2xx" in follow_advice(done).stderr


def test_a_dead_url_of_a_list_and_a_dead_link_leave_it_complete(crawl, serve):
    dead = f"http://127.0.0.1:{free_port()}/"
    site = serve({"/": page("", dead)})
    assert len(crawl(site.url()).records) == 2
    assert len(crawl(site.url(), dead, "--follow", "off", "--fresh").records) == 2


@pytest.mark.slow
def test_a_fleet_ends_incomplete_and_the_printed_command_gets_the_rest(stored, failing):
    site = failing(tree(120), at_request=15)
    stored.config("--host", "127.0.0.1", "max-outage=500ms")
    stored.start_all()
    stored.push(site.url("/p/0"))
    done = stored.wait(code=4)
    status = stored.status()
    assert not status["complete"] and status["missing_pages"] == len(stored.dead()) > 20
    site.come_back()
    follow_advice(done)
    stored.wait()
    assert statuses(stored.records()) == [(200, 1)] * 120 and stored.status()["complete"]


@pytest.mark.slow
def test_retry_reaches_more_failures_than_max_dead(stored, serve):
    site = serve({"*": answer("", 500), "/robots.txt": None})
    stored.config(max_dead=5, retries=0)
    stored.start_all()
    stored.run(*(site.url(f"/{n}") for n in range(40)))
    site.pages["*"] = page()
    assert "from the store" in stored.trawl("retry").stdout
    stored.wait()
    assert statuses(stored.records()) == [(200, 1)] * 40 and stored.dead() == []


@pytest.mark.slow
def test_an_outage_in_mid_round_costs_no_change(fleet, failing):
    shop = Shop(80)
    site = failing(shop, "gateway but for robots.txt")
    fleet.config(field="price=.price")
    fleet.start_all()
    fleet.run(site.url())
    shop.prices.update(dict.fromkeys(range(0, 80, 2), "12"))
    site.at_request = len(site.got()) + 10
    site.come_back_after(1.5)
    fleet.trawl("recrawl")
    fleet.wait()
    changed = json_lines(trawl("export", "--store", fleet.store, "--changed").stdout)
    assert by_target(changed).keys() == {f"/p/{n}" for n in range(0, 80, 2)}


@pytest.mark.slow
def test_a_round_that_finds_a_small_site_down_waits_for_it(crawl, failing):
    site = failing(Shop(3))
    crawl(site.url())
    site.go_down()
    site.come_back_after(1.5)
    assert "4 unchanged" in trawl("recrawl", "--dir", "crawl").stderr


@pytest.mark.slow
def test_an_incomplete_round_is_taken_up_once_and_then_the_next_begins(crawl, failing):
    shop = Shop(30)
    site = failing(shop)
    crawl(site.url(), "--field", "price=.price", "--max-outage", "300ms")
    site.go_down()
    recrawl = "recrawl", "--dir", "crawl", "--changed", "-o", "changes.jsonl"
    trawl(*recrawl, code=4)
    assert all(r["fields"] for r in json_lines(trawl("export", "--dir", "crawl").stdout)[1:])
    assert "round 2 is incomplete" in trawl(*recrawl, code=4).stderr
    done = trawl(*recrawl, code=4)
    assert "round 3 has begun" in done.stderr
    shop.prices[7] = "12"
    site.come_back()
    follow_advice(done)
    assert [(r["url"], r["round"]) for r in json_lines(open("changes.jsonl").read())] == [
        (site.url("/p/7"), 3)]


@pytest.mark.slow
def test_the_time_between_two_runs_does_not_count_towards_max_outage(crawl, failing):
    site = failing(tree(60), at_request=15)
    crawl(site.url("/p/0"), "--max-outage", "5s", "--max-time", "2500ms", code=4)
    time.sleep(6)
    site.come_back_after(1)
    assert statuses(crawl().records) == [(200, 1)] * 60
