"""robots.txt: fetched once for the fleet, obeyed, and never taken for permission when it fails."""

import gzip

import pytest

from fleet import by_url, eventually, trawl
from sites import answer, free_port, hang_up, in_turn, page, redirect, robots, stall

RULES = robots("User-agent: *\nDisallow: /x\n")


def test_it_is_fetched_once_for_each_origin_by_the_whole_fleet_and_kept_a_day(fleet, serve):
    strict, lax = serve({"/robots.txt": RULES, "*": page()}), serve({"*": page()})
    fleet.start_all(fetchers=3)
    records = by_url(fleet.run(*(site.url(f"/{letter}{n}") for n in range(30)
                                 for letter in "xy" for site in (strict, lax))))
    assert len(strict.got("/robots.txt")) == len(lax.got("/robots.txt")) == 1
    assert len(strict.got()) == 30 and len(lax.got()) == 60
    refused = records[strict.url("/x0")]
    assert (refused["outcome"], refused["error"], refused["attempts"]) == ("refused", "robots", 0)
    assert refused["error_detail"] == "robots.txt line 2: Disallow: /x"
    assert fleet.count("admitted") == 120 and fleet.dead() == []
    assert all(24 * 3600 < fleet.redis.ttl(key) <= 25 * 3600
               for key in fleet.redis.keys("trawl:_origin:*"))


def test_the_agent_picks_the_group_and_ignore_asks_for_nothing(crawl, serve):
    site = serve({"/robots.txt": robots("User-agent: shy\nDisallow: /\n"), "/": page()})
    assert crawl(site.url()).records[0]["status"] == 200
    assert crawl(site.url(), "--fresh", "--agent", "Shy/2 (x)", code=1).records[0][
        "error"] == "robots"
    crawl(site.url(), "--fresh", "--agent", "Shy/2 (x)", "--robots", "ignore")
    assert len(site.got("/robots.txt")) == len(site.got("/")) == 2


@pytest.mark.slow
@pytest.mark.parametrize("file", [answer(status=401), answer(status=403), answer(status=408),
                                  answer("<html><a href=/z>Home</a></html>"),
                                  redirect("/robots.txt")],
                         ids=["401", "403", "408", "html", "loop"])
def test_a_4xx_a_page_or_a_loop_allows_all(crawl, serve, file):
    site = serve({"/robots.txt": file, "/x": page()})
    assert [r["status"] for r in crawl(site.url("/x")).records] == [200]
    assert site.targets() == ["/x"]


@pytest.mark.slow
@pytest.mark.parametrize("fault", [answer(status=503), answer(status=500), answer(status=429),
                                   hang_up, stall], ids=["503", "500", "429", "closed", "stall"])
def test_jobs_are_held_until_it_answers(crawl, serve, fault):
    site = serve({"/robots.txt": in_turn(fault, fault, RULES), "*": page()})
    crawl(site.url("/x"), site.url("/y"), "--timeout", "1s")
    assert [request.target for request in site.requests] == ["/robots.txt"] * 3 + ["/y"]


def test_when_its_attempts_run_out_the_jobs_fail_with_the_real_cause(fleet, serve):
    site = serve({"/robots.txt": answer(status=503)})
    closed = f"http://127.0.0.2:{free_port()}/"
    fleet.start_all()
    records = by_url(fleet.run(site.url("/a"), site.url("/b"), closed))
    assert [records[url]["error"] for url in (site.url("/a"), site.url("/b"), closed)] == [
        "http_status", "http_status", "connect"]
    assert records[site.url("/a")]["error_detail"] == "robots.txt: the server answered 503"
    assert len(site.requests) == 4 and len(fleet.dead()) == 3


def test_redirects_are_followed_even_between_two_hosts_that_wait_for_each_other(fleet, serve):
    site = serve({"/rules": answer(gzip.compress(b"\xef\xbb\xbfUser-agent: *\nDisallow: /x"),
                                   headers={"Content-Encoding": "gzip"}), "*": page()},
                 hosts=["127.0.0.1", "127.0.0.2"])
    other = dict(zip(site.hosts, reversed(site.hosts)))
    site.pages["/robots.txt"] = lambda request: redirect(site.url("/rules", other[request.host]))
    fleet.start_all()
    fleet.run(*(site.url(target, host) for host in site.hosts for target in ("/x", "/y")))
    assert sorted(site.targets()) == ["/rules", "/rules", "/y", "/y"]


def test_rules_past_500_kib_are_not_read(crawl, serve):
    text = "User-agent: *\nDisallow: /early\n" + "# padding\n" * 52000 + "Disallow: /late\n"
    site = serve({"/robots.txt": robots(text), "*": page()})
    crawl(site.url("/early"), site.url("/late"), "--max-body", "1KB")
    assert site.targets() == ["/late"]


def test_a_file_that_redis_has_lost_is_fetched_again(fleet, serve):
    site = serve({"/robots.txt": RULES, "*": page()})
    fetcher, *_ = fleet.start_all()
    fleet.run(site.url("/y"))
    fetcher.stop()
    fleet.redis.delete(*eventually(lambda: fleet.redis.keys("trawl:_robots:*")))
    fleet.start("fetcher")
    assert fleet.run(site.url("/x"))[1]["error"] == "robots"


def test_the_robots_command_prints_the_deciding_line(tmp_path):
    (tmp_path / "robots.txt").write_text(
        "User-agent: *\nDisallow: /*sid=\nDisallow: /c/\nAllow: /c/*/n=*/$\n"
        "User-agent: guest\nDisallow:\n")
    ask = ["robots", "robots.txt"]
    assert trawl(*ask, "http://a.test/?sid=1", code=1).stdout == (
        "disallowed by line 2: Disallow: /*sid=\n")
    assert trawl(*ask, "a.test/c/k/n=2/").stdout == "allowed by line 4: Allow: /c/*/n=*/$\n"
    trawl(*ask, "/c/k/n=2/x", code=1)
    trawl(*ask, "/c/k/n=2/x", "--agent", "Guest/1")
