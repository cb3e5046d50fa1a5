"""How Redis and the store get from the formats of 0.1.0 to the present ones."""

import json
import os
import re
import sqlite3
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest

from fleet import BIN, Daemon, eventually, json_lines, trawl
from scenarios.release import unpack

FIELD = "return cmsgpack.unpack(redis.call('GET', KEYS[1]))[ARGV[1]] or false"
NOW = "local time = redis.call('TIME') local now = time[1] * 1000 + time[2] / 1000 "
OLD_HEARTBEAT = NOW + """redis.call('HSET', 'trawl:_workers', 'old', cmsgpack.pack(
    { role = 'parse', process = '77@elsewhere', deadline = now + 12000 }))"""


@pytest.fixture
def release():
    return "0.1.0"


def field(fleet, key, name):
    return fleet.redis.eval(FIELD, 1, key, name)


def schema_version(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.slow
def test_nothing_is_migrated_while_an_old_daemon_runs(killed_fleet):
    fleet, stop = killed_fleet("fleet"), threading.Event()

    def beat():
        while not stop.wait(0.2):
            fleet.redis.eval(OLD_HEARTBEAT, 0)

    fleet.redis.eval(OLD_HEARTBEAT, 0)
    (beating := threading.Thread(target=beat)).start()
    try:
        for role in ("fetcher", "parser", "updater"):
            daemon = fleet.start(role)
            assert daemon.process.wait(60) == 1
            assert "earlier Trawl is still running (77@elsewhere); stop all of them" in daemon.log()
        assert "still running" in fleet.trawl("status", code=1).stderr
        assert "still running" in fleet.trawl("reparse", "--store", fleet.store, code=1).stderr
    finally:
        stop.set()
        beating.join()
    assert field(fleet, "trawl:_state", "layout") == schema_version(fleet.store) == 1

    # A daemon that was killed a moment ago is waited out.
    assert fleet.status()["waiting"] == 3
    assert field(fleet, "trawl:_state", "layout") == 2


def test_an_old_script_finds_a_layout_that_it_refuses_and_no_state_to_overwrite(killed_fleet):
    fleet = killed_fleet("fleet")
    fleet.status()
    assert fleet.redis.eval("return cjson.encode(cmsgpack.unpack(redis.call('GET', KEYS[1])))",
                            1, "trawl:_state") == '{"layout":2}'


def test_a_newer_layout_is_refused_untouched(fleet):
    fleet.redis.eval("redis.call('SET', 'trawl:_state', cmsgpack.pack({ layout = 3 }))", 0)
    assert "written by a newer Trawl" in fleet.trawl("status", code=1).stderr
    assert fleet.start("fetcher").process.wait(60) == 1
    assert field(fleet, "trawl:_state", "layout") == 3


def add_old_sites(fleet, count):
    fleet.redis.eval(NOW + f"""for n = 1, {count} do
        redis.call('SET', 'trawl:_site:s' .. n .. '.test', cmsgpack.pack({{ queued = 0, busy = 0,
            hold = now + 3600000, hold_asked = true }}), 'PX', 3600000) end""", 0)


def count_unconverted(fleet, count):
    return fleet.redis.eval(f"""local left = 0 for n = 1, {count} do
        local key = 'trawl:_site:s' .. n .. '.test'
        local site = cmsgpack.unpack(redis.call('GET', key))
        if site.hold or not site.backoff_until or redis.call('PTTL', key) < 0 then
            left = left + 1 end end return left""", 0)


@pytest.mark.slow
def test_a_migration_survives_the_kill_of_its_client_and_of_redis(killed_fleet, tmp_path):
    fleet, sites = killed_fleet("fleet"), 200_000
    add_old_sites(fleet, sites)
    command = Daemon([BIN / "trawl", "status", "--redis", fleet.url], tmp_path / "log")
    eventually(lambda: field(fleet, "trawl:_state", "layout") == 2)
    command.kill()
    assert 0 < count_unconverted(fleet, sites) < sites
    fleet.redis.save()
    fleet.server.kill()
    fleet.server.start()
    assert fleet.status()["waiting"] == 3
    assert count_unconverted(fleet, sites) == 0
    assert "its Retry-After for another" in fleet.trawl("why", "s1.test").stdout


def test_the_documented_acl_is_enough_even_without_info(killed_fleet):
    fleet, sites = killed_fleet("fleet"), 30_000
    add_old_sites(fleet, sites)
    fleet.redis.execute_command(
        *"ACL SETUSER trawl on >s3cret ~trawl:* +@read +@write +@transaction +fcall +function|load"
         " +time +select +asking +wait -@dangerous".split())
    url = fleet.url.replace("://", "://trawl:s3cret@")
    assert json.loads(trawl("status", "--json", "--redis", url).stdout)["waiting"] == 3
    assert count_unconverted(fleet, sites) == 0


def test_another_crawl_in_the_same_redis_is_left_alone(killed_fleet):
    fleet = killed_fleet("fleet")
    fleet.trawl("config", "--name", "other", "delay=1s")
    assert field(fleet, "other:_state", "layout") == 2
    assert field(fleet, "trawl:_state", "layout") == 1


def in_any_order(sql):
    """A migration adds its columns last."""
    return sorted(part.strip() for part in re.split(r"[,()\n]", sql or ""))


def sqlite_schema(path):
    with closing(sqlite3.connect(path)) as db:
        return {name: in_any_order(sql) if name == "pages" else sql
                for name, sql in db.execute("SELECT name, sql FROM sqlite_schema")}


def test_a_migrated_sqlite_store_has_the_schema_of_a_new_one(release, crawl, serve, tmp_path):
    crawl(serve({"/": b"HTTP/1.1 204 No Content\r\n\r\n"}).url())
    unpack(release, "finished", tmp_path / "old")
    trawl("reparse", "--store", "old/crawl/pages.db")
    assert sqlite_schema("old/crawl/pages.db") == sqlite_schema("crawl/pages.db")
    assert schema_version("old/crawl/pages.db") == schema_version("crawl/pages.db")


def test_a_migrated_postgresql_store_has_the_schema_of_a_new_one(release, fleet, postgres):
    unpack(release, "postgresql", ".")
    old, new = postgres.new_database(), postgres.new_database()
    postgres.restore(Path("dump.sql").read_text(), old)
    for fleet.store in (old, new):
        fleet.start_all(fetchers=0, parsers=0)
    migrated, made = (in_any_order(postgres.dump(url, "--schema-only")) for url in (old, new))
    assert migrated == made
    assert len({postgres.sql("TABLE trawl_schema", url)[0] for url in (old, new)}) == 1


def test_a_migration_that_fails_leaves_the_store_as_it_was(release):
    unpack(release, "finished", ".")
    with closing(sqlite3.connect("crawl/pages.db")) as db:
        db.execute("ALTER TABLE pages ADD COLUMN refresh_state")
    done = trawl("reparse", "--store", "crawl/pages.db", code=1)
    assert "upgrade it from schema 1" in done.stderr
    assert schema_version("crawl/pages.db") == 1


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_reader_goes_on_when_the_store_is_migrated_under_it(release, request, kind):
    """The export blocks on a full pipe, with most of its rows still to be read."""
    copies = ("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)"
              " INSERT INTO pages (seq, row_key, url, fetched_at, outcome)"
              " SELECT 1000 + i, i, 'http://a.test/', '2020', 'fetched' FROM n")
    if kind == "sqlite":
        unpack(release, "finished", ".")
        store = "crawl/pages.db"
        with closing(sqlite3.connect(store, isolation_level=None)) as db:
            db.execute(copies)
    else:
        unpack(release, "postgresql", ".")
        postgres = request.getfixturevalue("postgres")
        store = postgres.new_database()
        postgres.restore(Path("dump.sql").read_text() + "SET search_path = public;" + copies, store)
    with subprocess.Popen([BIN / "trawl", "export", "--store", store],
                          stdout=subprocess.PIPE) as export:
        first = os.read(export.stdout.fileno(), 1)
        trawl("reparse", "--store", store)
        assert export.poll() is None
        records = json_lines((first + export.stdout.read()).decode())
    assert export.returncode == 0
    assert len(records) == 3000 + len(json_lines(Path("records.jsonl").read_text()))
