import os
import resource

import pytest

from fleet import Fleet, json_lines, trawl
from postgres import Postgres
from sites import Site

# A developer's own settings and proxies must not reach the programs under test.
KEPT = ("TRAWL_BUILD_DIR", "TRAWL_CONFORMANCE_DIR", "TRAWL_JITTER_MS")
for name in [n for n in os.environ if n.startswith("TRAWL_") and n not in KEPT]:
    del os.environ[name]
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def running():
    """Has a server stopped when the test ends: `dns = running(Dns(...))`."""
    servers = []
    yield lambda server: servers.append(server) or server
    for server in servers:
        server.stop()


@pytest.fixture
def serve(running):
    return lambda *args, **options: running(Site(*args, **options))


@pytest.fixture
def server():
    """A module may override this, to have `fleet` use something other than one plain Redis."""
    return None


@pytest.fixture
def fleet(tmp_path, server):
    """A Redis with no daemons yet, set to crawl without waiting."""
    made = Fleet(tmp_path, server=server)
    made.config(delay=0, backoff="20ms")
    yield made
    made.close()


@pytest.fixture
def crawl(tmp_path):
    """Runs `trawl crawl` without waiting. The result also has the folder's `records`."""

    def run(*args, **options):
        done = trawl("crawl", "--dir", "crawl", "--delay", "0", "--backoff", "20ms", *args,
                     **options)
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
        exported = trawl("export", "--dir", "crawl", code=None)
        done.records = json_lines(exported.stdout)
        return done

    return run


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def stored(request, fleet):
    """The fleet, once with each kind of store."""
    if request.param == "postgresql":
        fleet.store = request.getfixturevalue("postgres").new_database()
    return fleet
