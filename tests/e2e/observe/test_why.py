import json
import re
import shlex

import pytest

from fleet import eventually, trawl
from sites import Gate, answer, page, robots

RULES = robots("User-agent: *\nDisallow: /docs/private\n")


def read(done):
    said = json.loads(done.stdout)
    return said.get("rule", said["verdict"]), "\n".join(said["lines"])


def why(fleet, subject, *args):
    """The rule that turns it away or else the verdict, and the sentences."""
    return read(fleet.trawl("why", "--json", subject, *args))


def test_a_url_is_followed_from_the_inbox_to_the_store(fleet, serve):
    gate = Gate(page("Lamp"))
    site = serve({"/a": gate, "/b": page()})
    fleet.config(host_connections=1)
    assert why(fleet, site.url("/a"))[0] == "unseen"
    fleet.push(site.url("/a"), site.url("/b"),
               {"url": site.url("/c"), "not_before": "2999-01-01T00:00:00Z"})
    assert "in the inbox" in why(fleet, site.url("/a"))[1]
    fetcher = fleet.start("fetcher")
    eventually(site.got)
    verdict, said = why(fleet, site.url("/a"))
    assert verdict == "fetching" and f"{fetcher.pid}@" in said
    verdict, said = why(fleet, site.url("/b"))
    assert verdict == "waiting" and "number 1 in line" in said and "host-connections of 1" in said
    assert "due at 2999-01-01T00:00:00" in why(fleet, site.url("/c"))[1]
    gate.open()
    for stage, role in (("parsing", "parser"), ("updating", "updater")):
        eventually(lambda: fleet.count(stage) == 2)
        assert why(fleet, site.url("/a"))[0] == stage
        fleet.start(role)
    eventually(lambda: fleet.count("done") == 2)
    verdict, said = why(fleet, site.url("/a"))
    assert verdict == "done" and "--store" in said
    verdict, said = why(fleet, site.url("/a"), "--store", fleet.store)
    assert verdict == "stored" and "status 200" in said and '"Lamp"' in said


@pytest.mark.slow
def test_each_end_of_a_url_and_each_rule_is_explained(stored, serve):
    fleet = stored
    site = serve({
        "/robots.txt": RULES,
        "/docs/": page("", "a", "private/1", "bad"),
        "/docs/a": page("", "b?utm_source=x"),
        "/docs/b": page("", "deep"),
        "/docs/bad": answer(status=500),
    })
    fleet.config(scope="prefix", exclude="bak$", max_depth=2, keep="links", retries=0)
    fleet.start_all()
    fleet.run(site.url("/docs/"))
    chain = f"found on {site.url('/docs/a')}\nThat was found on {site.url('/docs/')} (a seed)"
    for target, word, sentence in [
        ("/docs/b", "stored", chain),
        ("/docs/b?utm_source=x", "stored", "strip-params"),
        ("/docs/private/1", "refused", "robots.txt line 2: Disallow: /docs/private"),
        ("/docs/bad", "dead", "dead list (http_status: the server answered 500)"),
        ("/docs/private/2", "robots", "robots.txt line 2: Disallow: /docs/private"),
        ("/blog/", "scope", f"such as {site.url('/docs/')}"),
        ("/docs/old.bak", "exclude", "an exclude pattern"),
        ("/docs" + "/x" * 12, "repeats", "max-segment-repeats"),
        ("/docs/big.zip", "download", "assets is off"),
        ("/docs/deep", "depth", f"found on {site.url('/docs/b')}, at depth 3"),
        ("/docs/orphan", "unseen", "deeper than max-depth: 1"),
    ]:
        verdict, said = why(fleet, site.url(target), "--store", fleet.store)
        assert verdict == word and sentence in said, (target, verdict, said)
    assert why(fleet, site.url("/docs/bad"))[0] == "dead"
    assert why(fleet, site.url("/docs/private/1"))[0] == "refused"
    fleet.config(check_links="on")
    assert why(fleet, site.url("/blog/"))[0] == "unseen"
    fleet.config(max_pages=3)
    assert why(fleet, site.url("/docs/orphan"))[0] == "max_pages"


def test_a_url_beyond_the_depth_that_is_searched_is_still_known_to_wait(fleet, serve):
    site = serve()
    fleet.trawl("pause")
    fleet.start_all(parsers=0)
    fleet.push(*(site.url(f"/{n}") for n in range(1100)))
    eventually(lambda: fleet.count("waiting") == 1100)
    assert "number 1000 in line" in why(fleet, site.url("/999"))[1]
    assert why(fleet, site.url("/1000"))[0] == "seen"
    assert why(fleet, site.url("/1000"), "--store", fleet.store)[0] == "waiting"


def test_a_host_shows_its_slots_its_delay_with_the_source_its_robots_and_its_queue(fleet, serve):
    site = serve({"/robots.txt": robots("User-agent: *\nCrawl-delay: 600")})
    fleet.config(host_connections=3)
    verdict, said = why(fleet, "127.0.0.1")
    assert verdict == "unseen" and "never seen it" in said and "queue" not in said
    fleet.start("fetcher")
    fleet.push(site.url("/a"), site.url("/b"))
    verdict, said = eventually(lambda: "Crawl-delay" in (w := why(fleet, "127.0.0.1"))[1] and w)
    assert verdict == "held" and "0 of its 3 slots" in said
    assert "10m00s, from the Crawl-delay" in said and f"{site.url('')} has a robots.txt" in said
    assert "Its queue holds 2, and it is next due in" in said
    fleet.config("--host", "127.0.0.1", "delay=1h")
    assert "1h00m, which is this host's own setting" in why(fleet, "127.0.0.1")[1]


def test_the_advice_on_a_url_that_robots_txt_bars_gets_it_fetched(fleet, serve):
    site = serve({"/robots.txt": RULES, "*": page()})
    url = site.url("/docs/private/1")
    fleet.start_all()
    fleet.run(url)
    for store in [], ["--store", fleet.store]:
        [advice] = re.findall('run trawl (.*), and push the URL with "force": true',
                              why(fleet, url, *store)[1])
    fleet.trawl(*shlex.split(advice))
    assert [record["status"] for record in fleet.run({"url": url, "force": True})] == [200]


def test_a_page_is_found_without_its_scheme_and_the_answer_has_its_subject_and_time(fleet, serve):
    site = serve({"/a": page("Lamp")})
    fleet.start_all()
    [record] = fleet.run(site.url("/a"))
    for target, scheme, verdict in ("/a", "http", "stored"), ("/b", "https", "unseen"):
        typed = site.url(target).removeprefix("http://")
        said = json.loads(fleet.trawl("why", "--json", typed, "--store", fleet.store).stdout)
        assert (said["subject"], said["verdict"]) == (f"{scheme}://{typed}", verdict)
        assert said["time"] >= record["fetched_at"]
    secure = site.url("/a").replace("http", "https")
    assert why(fleet, secure, "--store", fleet.store)[0] != "stored"


def test_a_host_that_redis_has_forgotten_is_known_by_its_rows(stored, serve):
    fleet, site = stored, serve({"/": page()}, ["127.0.0.12"])
    fleet.start_all()
    fleet.run({"url": site.url(), "follow": False})
    fleet.redis.delete(*fleet.redis.keys("trawl:_site:*"), *fleet.redis.keys("trawl:_origin:*"))
    assert "or not in the last day" in why(fleet, "127.0.0.12")[1]
    assert why(fleet, "127.0.0.12", "--store", fleet.store)[0] == "idle"
    for host in "127.0.0.1", "127.0.0.121":
        verdict, said = why(fleet, host, "--store", fleet.store)
        assert verdict == "unseen" and "has never seen it;" in said


def test_a_failure_that_is_held_back_is_explained(fleet, serve):
    gate = Gate(page("Other"))
    site = serve({"/robots.txt": None, "/": page(), "/a": answer(status=502), "*": gate})
    fleet.config(host_connections=1)
    fleet.start_all()
    fleet.run(site.url())
    fleet.push(*map(site.url, ["/a", "/b", "/c"]))
    eventually(lambda: site.got("/b"))
    verdict, said = why(fleet, site.url("/a"))
    assert verdict == "waiting" and "Its last attempt failed. That is held back" in said
    gate.open()


def test_an_answer_that_may_be_a_walls_is_explained(fleet, serve):
    site = serve({"/robots.txt": None, "*": lambda request: page(request.target)})
    fleet.config(host_connections=1)
    fleet.start_all()
    for target in "/a", "/b", "/c":
        fleet.run(site.url(target))
    gate = site.pages["*"] = Gate(page("Other"))
    site.pages["/a"] = answer("no", 403)
    fleet.trawl("recrawl")
    eventually(lambda: "may be a wall's" in why(fleet, site.url("/a"))[1])
    gate.open()


def test_a_folder_answers_from_its_own_store_and_shows_no_escape_or_password(crawl, serve):
    site = serve({"/": page("a\033[2Jb")})
    crawl(site.url())
    said = trawl("why", "--dir", "crawl", site.url().replace("//", "//me:hunter2@")).stdout
    assert said.startswith(f"{site.url()}: stored\n") and "[2Jb" in said
    assert "\033" not in said and "hunter2" not in said
    assert "only http" in trawl("why", "--dir", "crawl", "ftp://a.test/", code=2).stderr


def test_a_crawl_that_has_not_begun_has_seen_nothing(fleet):
    for subject in ("a.test", "a.test/page"):
        assert why(fleet, subject, "--name", "other")[0] == "unseen"
    assert fleet.redis.keys("other:*") == []
