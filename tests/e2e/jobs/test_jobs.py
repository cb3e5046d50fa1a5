"""What is pushed to the inbox: its keys, duplicates, and entries that are no job."""

import json
import sqlite3

import pytest

from fleet import by_url, trawl
from sites import page, redirect


def test_id_and_meta_come_back_untouched(fleet, serve):
    site = serve({"/": page()})
    meta = '{"price":19.99,"big":123456789012345678901234567890,"é":["\\u0000",null]}'
    fleet.start_all()
    fleet.run(f'{{"url": "{site.url()}", "id": "order-17", "meta": {meta}}}')
    assert f'"id":"order-17","meta":{meta}' in trawl("export", "--store", fleet.store).stdout


def test_a_seen_url_is_a_duplicate_unless_it_is_forced(fleet, serve):
    site = serve({"/": page("First")})
    fleet.start_all()
    fleet.run(site.url(""), site.url("/#top"), site.url().replace("http", "HTTP"))
    assert len(site.got()) == 1
    assert fleet.status()["tallies"]["unadmitted"] == {"duplicate": 2}
    site.pages["/"] = page("Second")
    assert [r["title"] for r in fleet.run({"url": site.url(), "force": True})] == ["Second"]


def test_jobs_with_an_id_or_another_method_have_rows_of_their_own(fleet, serve):
    site = serve({"/": page()})
    fleet.start_all()
    twice = {"url": site.url(), "id": 1, "force": True}
    records = fleet.run(site.url(), twice, twice, *[{"url": site.url(), "method": "POST"}] * 2)
    assert sorted((r["method"], r["id"] or 0) for r in records) == [
        ("GET", 0), ("GET", 1), ("GET", 1), ("POST", 0), ("POST", 0)]
    assert sqlite3.connect(fleet.store).execute("SELECT count(*) FROM pages").fetchone() == (5,)


def test_a_job_says_for_itself_whether_its_links_are_followed(fleet, serve):
    site = serve({"/no": page("", "/no/1"), "/yes": page("", "/yes/1"),
                  "/yes/1": page("", "/yes/2"), "/plain": page("", "/plain/1")})
    fleet.start_all()
    fleet.run({"url": site.url("/no"), "follow": False})
    fleet.config(follow="off")
    fleet.run({"url": site.url("/yes"), "follow": True}, site.url("/plain"))
    assert sorted(site.targets()) == ["/no", "/plain", "/yes", "/yes/1", "/yes/2"]


def test_a_redirect_delivers_meta_even_to_a_page_that_was_seen(fleet, serve):
    site = serve({"/old": redirect("/new"), "/new": page("New")})
    fleet.start_all()
    fleet.run(site.url("/new"))
    records = fleet.run({"url": site.url("/old"), "meta": {"sku": 1}})
    assert [(r["title"], r["meta"]) for r in records] == [
        ("New", None), (None, {"sku": 1}), ("New", {"sku": 1})]


U = '"url": "http://127.0.0.1:1/"'
MALFORMED = [
    ("", "empty"),
    ("not a url", "URL"),
    ("garbage", "not a URL"),
    ("ftp://a.test/", "ftp"),
    ('{"url": ', "not valid JSON"),
    ('["http://a.test/"]', "must be a JSON object"),
    ('{"id": 1}', '"url" is missing'),
    ('{"url": 5}', '"url": must be a string'),
    ('{%s, "folow": true}' % U, 'unknown key "folow"; did you mean "follow"?'),
    ('{%s, "force": "yes"}' % U, '"force": must be true or false'),
    ('{%s, "timeout": 5}' % U, '"timeout": "5" is not a duration'),
    ('{%s, "not_before": "tomorrow"}' % U, '"not_before"'),
    ('{%s, "reply_to": "trawl:fetch"}' % U, "trawl:reply:"),
    ('{%s, "method": "GET /x HTTP/1.1\\r\\nA: b"}' % U, '"method"'),
    ('{%s, "headers": {"A": "b\\r\\nC: d"}}' % U, "line break"),
    ('{%s, "headers": {"A\\nB": "c"}}' % U, "line break"),
    ('{%s, "body": "a", "json": 1}' % U, "only one of"),
    ('{%s, "multipart": [{"name": "f", "path": "/etc/passwd"}]}' % U, '"path"'),
    ('{%s, "hosts": ["a.test/x"]}' % U, '"hosts"'),
]


def test_malformed_entries_go_to_the_dead_list_and_the_daemon_carries_on(fleet, serve):
    site = serve({"/": page("Fine")})
    fleet.start_all()
    records = fleet.run(*(text for text, _ in MALFORMED), b"\xff\x00\x01", site.url())
    assert list(by_url(records)) == [site.url()]
    dead = fleet.dead()
    assert len(dead) == len(MALFORMED) + 1
    for entry, (text, reason) in zip(dead, MALFORMED):
        assert entry["error"] == "invalid_job" and reason in entry["error_detail"]
        assert entry["job"] == (text if isinstance(entry["job"], str) else json.loads(text))


@pytest.mark.parametrize("key", ["trawl:parse", "trawl:update"])
def test_what_is_pushed_between_the_stages_goes_to_the_dead_list(fleet, serve, key):
    site = serve({"/": page()})
    fleet.redis.rpush(key, "junk")
    fleet.start_all()
    assert len(fleet.run(site.url())) == 1
    assert [entry["job"] for entry in fleet.dead()] == ["junk"]


def test_the_oldest_dead_jobs_are_dropped_and_counted(fleet):
    fleet.config(max_dead=3)
    fleet.start("fetcher")
    fleet.push(*(f"bad {n}" for n in range(10)))
    fleet.wait()
    assert [entry["job"] for entry in fleet.dead()] == ["bad 7", "bad 8", "bad 9"]
    assert fleet.status()["tallies"]["dropped"] == {"dead": 7}
