"""The daemons against each kind of store, and against one that will not take their writes."""

import contextlib
import resource
import sqlite3
from pathlib import Path

import pytest

from fleet import by_url, eventually, trawl
from sites import answer, page, redirect, tree


@pytest.mark.slow
def test_three_updaters_store_each_page_once(stored, serve):
    site = serve({"*": tree(1000)})
    stored.config(host_connections=8)
    stored.start_all(updaters=3)
    records = by_url(stored.run(site.url("/p/0")))
    assert {url: r["title"] for url, r in records.items()} == {
        site.url(f"/p/{n}"): f"Page {n}" for n in range(1000)}


@pytest.mark.slow
def test_both_stores_give_back_the_records_that_the_results_list_got(stored, serve):
    site = serve({"/": page("'); DROP TABLE pages; --\0é", "/old"), "/old": redirect("/logo"),
                  "/logo": answer(b"\x89PNG\r\n\x1a\n\0", type="image/png")})
    stored.config(keep="links,headers,body,timeline", results_list="out")
    stored.start_all()
    records = stored.run({"url": site.url(), "id": 1, "meta": {"a": [1.5, None]}})
    assert len(records) == 3 and records == stored.results("out")


@pytest.mark.parametrize("store", ["host=/none password=hunter2", "me:hunter2@localhost",
                                   "postgresql:///d?host=/none&password=hunter2",
                                   "postgresql://%2Fnone/d&password=hunter2"])
def test_no_message_or_file_name_shows_the_stores_password(serve, store):
    for command in [("crawl", serve().url()), ("export",), ("reparse",)]:
        done = trawl(*command, "--store", store, code=1)
        assert "postgresql://" in done.stderr and "hunter2" not in done.stdout + done.stderr
    assert not any("hunter2" in path.name for path in Path().rglob("*"))


@contextlib.contextmanager
def locked(fleet, postgres, updater):
    connection = sqlite3.connect(fleet.store, isolation_level=None)
    connection.execute("BEGIN IMMEDIATE")
    yield
    connection.close()


@contextlib.contextmanager
def full(fleet, postgres, updater):
    resource.prlimit(updater.pid, resource.RLIMIT_FSIZE, (2000, resource.RLIM_INFINITY))
    yield
    resource.prlimit(updater.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@contextlib.contextmanager
def down(fleet, postgres, updater):
    postgres.stop()
    yield
    postgres.start()


@pytest.mark.slow
@pytest.mark.parametrize("fault", [locked, full, down])
def test_the_updater_waits_for_the_store_and_blames_no_job(fleet, serve, request, fault):
    postgres = request.getfixturevalue("postgres") if fault is down else None
    fleet.store = postgres.new_database() if postgres else fleet.store
    site = serve({"*": tree(50)})
    fleet.config(worker_timeout="2s")
    updater = fleet.start_all()[2]
    with fault(fleet, postgres, updater):
        fleet.push(site.url("/p/0"))
        eventually(lambda: fleet.count("updating") == 50 and "trying again" in updater.log())
        assert fleet.count("done") == 0
    fleet.wait()
    assert len(fleet.records()) == 50 and fleet.dead() == []
    assert updater.log().count("trying again") == 1 and "test-password" not in updater.log()
