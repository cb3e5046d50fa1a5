"""Makes the fixtures of tests/e2e/upgrade with a build of a release. Run it once for each release:

    TRAWL_BUILD_DIR=BUILD PYTHONPATH=tests/support \\
        /usr/bin/python3 tests/tools/make_release_fixtures.py VERSION

The programs run under a clock that is set back, so that the fixtures work on a machine of any date.
Each archive also has what that release's own `export` and `status` gave.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from fleet import BIN, Daemon, Fleet, eventually, trawl
from postgres import Postgres
from scenarios.release import FIXTURES, PRODUCTS, Shops, save_keys
from scenarios.web import shard_of
from sites import Gate, answer, page
from topologies import Cluster

KEEP = ["--field", "price=.price", "--keep", "body,links", "--delay", "0"]
SETTINGS = {"field": "price=.price", "keep": "body,links", "delay": 0}
PAGES = PRODUCTS + 1


def save_exports(*where):
    Path("records.jsonl").write_text(trawl("export", *where).stdout)
    Path("changed.jsonl").write_text(trawl("export", "--changed", *where).stdout)


def finished(shops, scratch):
    trawl("crawl", shops.url("stored"), "--dir", "crawl", *KEEP)
    shops.change_for_round_2()
    trawl("recrawl", "--dir", "crawl")
    save_exports("--dir", "crawl")


def half_done(shops, scratch):
    shops.site.pages.update({f"/p/{n}": Gate(shops.shop) for n in range(6, PRODUCTS)})
    crawl = Daemon([BIN / "trawl", "crawl", shops.url("stored"), "--dir", "crawl", *KEEP],
                   scratch / "log")
    eventually(lambda: shops.site.got("/p/7"))
    eventually(lambda: trawl("export", "--dir", "crawl").stdout.count("\n") == 7)
    crawl.kill()
    Path("status.json").write_text(trawl("status", "--json", "--dir", "crawl").stdout)
    save_exports("--dir", "crawl")


def postgresql(shops, scratch):
    with Postgres() as postgres:
        fleet = Fleet(scratch)
        fleet.store = postgres.new_database()
        fleet.config(**SETTINGS)
        fleet.start_all()
        fleet.run(shops.url("stored"))
        shops.change_for_round_2()
        fleet.trawl("recrawl")
        fleet.wait()
        save_exports("--store", fleet.store)
        fleet.close()
        Path("dump.sql").write_text(postgres.dump(fleet.store))


def spread_jobs(fleet, shops):
    """Leaves jobs in every place that Redis has for them. Returns the fetcher, which still runs."""
    site, url = shops.site, shops.url
    site.pages.update({"/slow": Gate(page()), "/pay": Gate(page()), "/late": Gate(page()),
                       "/cookie": answer(headers={"Set-Cookie": "visit=1"})})
    fleet.store = str(Path("pages.db").resolve())
    fleet.config(**SETTINGS, host_connections=4, results_list="trawl:results")
    fetcher, parser, updater = fleet.start_all()
    fleet.run(url("stored"), url("in flight", "/cookie"), "{not a job")
    updater.kill()
    fleet.push(url("updating"))
    eventually(lambda: fleet.count("updating") == PAGES)
    parser.kill()
    fleet.push(url("parsing"), url("parsing", "/p/0"))
    eventually(lambda: fleet.count("parsing") == 2)
    fleet.trawl("pause", shops.hosts["paused"])
    fleet.push(url("paused"), {"url": url("paused", "/p/5"), "priority": 9, "id": "sku-5",
                               "meta": {"cost": 1.50}},
               url("in flight", "/slow"), url("in flight", "/late"),
               {"url": url("in flight", "/pay"), "method": "POST"})
    eventually(lambda: all(map(site.got, ("/slow", "/pay", "/late"))))
    now = datetime.fromisoformat(fleet.status()["time"])
    fleet.push({"url": url("paused", "/p/6"), "not_before": (now + timedelta(hours=1)).isoformat()})
    eventually(lambda: fleet.count("waiting") == 3)
    return fetcher


def save_fleet(fleet, shops, clients):
    fleet.push({"url": shops.url("in flight", "/p/0"), "reply_to": "trawl:reply:old"})
    Path("status.json").write_text(json.dumps(fleet.status()))
    save_exports("--store", fleet.store)
    save_keys(clients, "keys.jsonl")
    fleet.close()


def fleet(shops, scratch):
    made = Fleet(scratch)
    spread_jobs(made, shops).kill()
    save_fleet(made, shops, [made.redis])


def cluster(shops, scratch):
    made = Fleet(scratch, server=Cluster(scratch))
    made.config(max_connections=50, max_pages=10000)
    fetcher = spread_jobs(made, shops)
    # A request ends while the hub takes no writes, so that messages stay in its shard's outbox.
    hub = made.server.owner("trawl:fetch")
    outbox = made.prefixes()[shard_of(shops.hosts["in flight"])] + "_outbox:shards"
    assert made.server.owner(outbox) is not hub
    hub.client.execute_command("CLIENT", "PAUSE", 60000, "WRITE")
    shops.site.pages["/late"].open()
    eventually(lambda: made.server.owner(outbox).client.llen(outbox))
    fetcher.kill()
    eventually(lambda: hub.client.info("clients")["connected_clients"] == 1)
    hub.client.execute_command("CLIENT", "UNPAUSE")
    save_fleet(made, shops, [node.client for node in made.server.nodes])


def anonymous(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return None if member.name.endswith(".log") else member


def set_clock_back(folder):
    """It holds for the processes that this one starts, PostgreSQL's among them."""
    library = Path(folder, "past_clock.so")
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library,
                    Path(__file__).with_name("past_clock.c")], check=True)
    os.chmod(folder, 0o755)
    os.environ["LD_PRELOAD"] = str(library)


def main(version):
    (FIXTURES / version).mkdir(parents=True, exist_ok=True)
    for make in (finished, half_done, postgresql, fleet, cluster):
        name = make.__name__.replace("_", "-")
        with tempfile.TemporaryDirectory() as kept, tempfile.TemporaryDirectory() as scratch:
            os.chdir(kept)
            shops = Shops(name)
            make(shops, Path(scratch))
            shops.stop()
            with tarfile.open(FIXTURES / version / f"{name}.tar.xz", "w:xz") as archive:
                for path in sorted(Path().iterdir()):
                    archive.add(path, filter=anonymous)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as tools:
        set_clock_back(tools)
        main(sys.argv[1])
