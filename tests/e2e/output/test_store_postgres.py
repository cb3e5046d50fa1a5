"""The store against a real PostgreSQL, reached directly and through PgBouncer."""

import os
import random
import re
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from fleet import BUILD, by_url, eventually, json_lines, trawl
from postgres import PgBouncer
from scenarios.release import unpack
from scenarios.shop import Shop
from sites import answer, readable, tree

pytestmark = pytest.mark.slow

LEFT_ON_A_CONNECTION = ("SELECT name FROM pg_settings WHERE source = 'session'"
                        " AND setting <> reset_val"
                        " AND name NOT IN ('application_name', 'client_encoding')"
                        " UNION SELECT name FROM pg_prepared_statements"
                        " UNION SELECT mode FROM pg_locks WHERE locktype = 'advisory'"
                        " AND pid = pg_backend_pid()")


def set_defaults(postgres, url, *settings):
    for setting in settings:
        postgres.sql(f"ALTER DATABASE {url.rpartition('/')[2]} SET {setting}")


def run_unit_tests(name, **environment):
    done = subprocess.run([BUILD / "tests" / "unit" / name], env={**os.environ, **environment},
                          capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "OK ] PostgreSQL: " in done.stdout


@pytest.mark.parametrize("name", ["test_store", "test_store_faults"])
def test_the_store_behaves_on_postgresql_as_on_sqlite(postgres, name):
    run_unit_tests(name, TRAWL_TEST_POSTGRES=postgres.new_database())
    assert "deadlock" not in postgres.log()


@pytest.mark.parametrize("name", ["test_store", "test_store_faults"])
def test_it_behaves_the_same_through_pgbouncer_whatever_the_databases_defaults(postgres, name):
    url = postgres.new_database()
    set_defaults(postgres, url, "search_path = trawl_test", "standard_conforming_strings = off",
                 "default_transaction_isolation = serializable")
    with PgBouncer(postgres, size=3) as pool:
        run_unit_tests(name, TRAWL_TEST_POOL=pool.url_for(url), TRAWL_TEST_POSTGRES=url)
    assert "deadlock" not in postgres.log()


@pytest.mark.parametrize("size", [1, 2])
def test_updaters_rounds_and_exports_share_a_pool_and_leave_nothing_on_it(fleet, serve, postgres,
                                                                          size):
    shop = Shop(200, "ETag")
    site = serve({"*": shop})
    with PgBouncer(postgres, size) as pool:
        fleet.store = pool.url_for(postgres.new_database())
        fleet.config("field=price=.price", "keep=links,body")
        daemons = fleet.start_all(updaters=3)
        assert len(by_url(fleet.run(site.url()))) == 201
        shop.prices[3] = "12"
        fleet.trawl("recrawl")
        fleet.wait()
        changed, = json_lines(trawl("export", "--store", fleet.store, "--changed").stdout)
        assert (changed["url"], changed["fields"]) == (site.url("/p/3"), {"price": "12"})
        assert not any("trying again" in daemon.log() for daemon in daemons)
        for _ in range(size):
            assert postgres.sql(LEFT_ON_A_CONNECTION, fleet.store) == []


def test_a_store_of_schema_1_is_read_and_migrated_through_a_pool(fleet, serve, postgres):
    unpack("0.1.0", "postgresql", ".")
    url = postgres.new_database()
    postgres.restore(Path("dump.sql").read_text(), url)
    with PgBouncer(postgres, size=1) as pool:
        fleet.store = pool.url_for(url)
        before = len(fleet.records())
        assert before == len(json_lines(Path("records.jsonl").read_text()))
        fleet.start_all(updaters=3)
        assert len(fleet.run(serve({"*": tree(20)}).url("/p/0"))) == before + 20
        assert postgres.sql(LEFT_ON_A_CONNECTION, fleet.store) == []


def test_through_a_pool_commits_are_durable_and_plans_use_indexes(fleet, serve, postgres):
    url = postgres.new_database()
    set_defaults(postgres, url, "synchronous_commit = off",
                 "session_preload_libraries = auto_explain", "auto_explain.log_min_duration = 0",
                 "auto_explain.log_nested_statements = on")
    with PgBouncer(postgres, size=2) as pool:
        fleet.store = pool.url_for(url)
        fleet.config(keep="links")
        fleet.start_all()
        postgres.sql("CREATE TABLE commits (synchronous text); CREATE FUNCTION note()"
                     " RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO commits"
                     " VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$;"
                     "CREATE CONSTRAINT TRIGGER note AFTER INSERT ON pages INITIALLY DEFERRED"
                     " FOR EACH ROW EXECUTE FUNCTION note(); ANALYZE", url)
        start = len(postgres.log())
        fleet.run(serve({"*": tree(5)}).url("/p/0"))
        postgres.sql("ANALYZE", url)
        assert len(fleet.records()) == 5
    plans = postgres.log()[start:]
    assert "Index Scan using pages_pkey" in plans and "Seq Scan on pages" not in plans
    assert postgres.sql("SELECT DISTINCT synchronous FROM commits", url) == ["on"]


def test_tables_that_were_last_analyzed_empty_are_still_read_by_key(fleet, serve, postgres):
    """The planner then expects one row, however many come, and would read them all for each key."""
    fleet.store = postgres.new_database()
    set_defaults(postgres, fleet.store, "session_preload_libraries = auto_explain",
                 "auto_explain.log_min_duration = 0", "auto_explain.log_nested_statements = on")
    fleet.config(max_frontier=50)
    fleet.start_all()
    for table, column in (("trawl_links", "row_key"), ("trawl_overflow", "part")):
        postgres.sql(f"ALTER TABLE {table} SET (autovacuum_enabled = off); INSERT INTO {table}"
                     f" ({column}) SELECT generate_series(1, 20000); DELETE FROM {table}",
                     fleet.store)
        postgres.sql(f"ANALYZE {table}", fleet.store)
    start = len(postgres.log())
    fleet.push(serve({"*": tree(300, fanout=150)}).url("/p/0"))
    fleet.wait()
    plans = [plan for plan in postgres.log()[start:].split("Query Text:")
             if re.search("Scan .*on trawl_(links|overflow)", plan)]
    assert any("UPDATE trawl_overflow SET taken" in plan for plan in plans)
    assert [plan for plan in plans if "Join Filter" in plan][:1] == []
    assert len(fleet.records()) == 300


class Relay:
    """Relays one connection to `port`, and falls silent once its client has sent `most` bytes."""

    def __init__(self, port, most):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.server = socket.create_connection(("127.0.0.1", port))
        self.room = most
        threading.Thread(target=self._relay, daemon=True).start()

    def _relay(self):
        self.client = self.listener.accept()[0]
        while self.room > 0:
            source = readable([self.client, self.server])[0]
            if not (data := source.recv(4096)):
                return
            (self.server if source is self.client else self.client).sendall(data)
            self.room -= len(data) if source is self.client else 0

    def stop(self):
        self.server.close()
        self.listener.close()


def test_an_updater_cut_off_in_the_middle_of_a_batch_holds_no_lock(fleet, serve, running, postgres):
    url = postgres.new_database()
    relay = running(Relay(postgres.port, most=200_000))
    fleet.store = url.replace(f":{postgres.port}/", f":{relay.port}/")
    fleet.config(keep="body")
    updater = fleet.start_all()[2]
    fleet.push(serve({"/": answer(random.Random(1).randbytes(400_000).hex())}).url())
    eventually(lambda: relay.room <= 0)
    assert postgres.sql("SELECT mode FROM pg_locks WHERE relation = 'pages'::regclass"
                        " OR locktype = 'advisory'", url) == []
    updater.kill()
