"""max-frontier bounds what Redis holds, and drops nothing."""

import random

import pytest

from fleet import Fleet, by_url, eventually
from sites import page, tree

pytestmark = pytest.mark.slow
HOSTS = ["127.0.0.1", "127.0.0.2", "127.0.0.3"]


def held_by_redis(fleet):
    status = fleet.status()
    return status["waiting"] - status["overflow"]


def admit_while_paused(fleet, jobs):
    fleet.trawl("pause")
    daemons = fleet.start_all()
    fleet.push(*jobs)
    eventually(lambda: fleet.count("admitted") == len(jobs))
    return daemons


def test_links_past_max_frontier_wait_in_the_store_and_each_is_fetched_once(stored, serve):
    site = serve({"*": tree(600, fanout=100)}, HOSTS)
    stored.config(max_frontier=200)
    stored.start_all(updaters=2)
    stored.push(*(site.url("/p/0", host) for host in HOSTS))
    eventually(lambda: stored.status()["overflow"])
    stored.wait()
    assert len(by_url(stored.records())) == len(site.got()) == 1800
    assert stored.status()["overflow"] == 0 and stored.leftovers() == []


def test_pushed_jobs_come_back_from_the_store_in_order_of_priority(stored, serve):
    site, priorities = serve({"*": page()}), random.Random(1).choices([-3, 0, 0, 7], k=500)
    stored.config(max_frontier=64, host_connections=1)
    admit_while_paused(stored, [{"url": site.url(f"/{n}"), "priority": priority, "meta": {"n": n}}
                                for n, priority in enumerate(priorities)])
    eventually(lambda: held_by_redis(stored) <= 64)
    assert "in the store" in stored.trawl("status").stdout
    stored.trawl("resume")
    stored.wait()
    assert site.targets() == [f"/{n}" for n in sorted(range(500), key=lambda n: -priorities[n])]
    assert all(r["url"] == site.url(f"/{r['meta']['n']}") for r in stored.records())


def test_jobs_with_secrets_stay_out_of_the_store_and_wait_in_the_inbox(fleet, serve):
    site = serve({"*": page()})
    fleet.config(max_frontier=10)
    fleet.trawl("pause")
    fleet.start_all()
    fleet.push(*({"url": site.url(f"/{n}"), "headers": {"X-Key": "sesame"}} for n in range(100)))
    eventually(lambda: fleet.count("waiting") >= 10)
    assert fleet.redis.llen("trawl:fetch") >= 80
    fleet.trawl("resume")
    fleet.wait()
    assert len(fleet.records()) == 100
    assert not any(b"sesame" in path.read_bytes() for path in fleet.folder.glob("pages.db*"))


def test_the_overflow_outlasts_killed_updaters(stored, serve):
    site = serve({"*": page()}, HOSTS)
    stored.config(max_frontier=50, worker_timeout="1s")
    urls = [site.url(f"/{n}", host) for n in range(300) for host in HOSTS]
    updater = admit_while_paused(stored, urls)[-1]
    stored.trawl("resume")
    for done in range(100, 700, 150):
        eventually(lambda: len(site.got()) >= done)
        updater.kill()
        updater = stored.start("updater")
    stored.wait()
    assert by_url(stored.records()).keys() == set(urls) and len(site.got()) == 900


def test_a_redis_near_its_maxmemory_drops_no_link(tmp_path, serve):
    site = serve({"/": page("", *(f"/{n}" for n in range(3))), **{
        f"/{n}": page("", *(f"/{n}/{'x' * 100}{k}" for k in range(10000))) for n in range(3)}})
    fleet = Fleet(tmp_path, "--maxmemory", "5mb")
    try:
        fleet.config(delay=0, host_connections=8)
        fleet.start_all()
        fleet.push(site.url())
        fleet.wait(timeout=400)
        assert fleet.count("done") == len(set(site.targets())) == 30004
    finally:
        fleet.close()


def test_a_flood_in_the_inbox_delays_no_other_host(fleet, serve):
    site = serve({"*": page()}, HOSTS)
    fleet.config("--host", HOSTS[0], "delay=1h")
    fleet.config(max_frontier=1000)
    fleet.start_all()
    for host, keys in ((HOSTS[1], {}), (HOSTS[2], {"headers": {"X-Key": "stays in Redis"}})):
        fleet.push(*({"url": site.url(f"/{host}/{n}"), **keys} for n in range(3000)))
        fleet.push(site.url("/idle", host))
        eventually(lambda: site.got("/idle", host))
    assert fleet.redis.llen("trawl:fetch") > 0


def test_jobs_that_wait_in_the_store_can_be_cancelled(fleet, serve):
    site = serve({"*": page()}, HOSTS)
    fleet.config(max_frontier=50)
    admit_while_paused(fleet, [{"url": site.url(f"/{n}", host), "id": f"{host}-{n}"}
                               for host in HOSTS[:2] for n in range(200)])
    eventually(lambda: fleet.status()["overflow"] > 300)
    assert fleet.trawl("cancel", "--host", HOSTS[0]).stdout == "Cancelled 200 jobs.\n"
    assert "in the store" in fleet.trawl("cancel", "--id", f"{HOSTS[1]}-190").stdout
    fleet.trawl("resume")
    fleet.wait()
    assert sum(record["error"] == "cancelled" for record in fleet.records()) == 201
    assert len(site.got()) == 199 and not site.got("/190")


def test_an_updater_with_another_store_says_so_and_loses_nothing(fleet, serve):
    site = serve({"*": page()})
    fleet.config(max_frontier=50)
    updater = admit_while_paused(fleet, [site.url(f"/{n}") for n in range(300)])[-1]
    eventually(lambda: fleet.status()["overflow"] > 200)
    updater.stop()
    other = fleet.start("updater", "--store", fleet.folder / "other.db")
    fleet.trawl("resume")
    eventually(lambda: fleet.status()["bottleneck"]["kind"] == "other_store")
    assert "another store" in other.log()
    fleet.start("updater")
    fleet.wait()
    assert len(set(site.targets())) == len(site.got()) == 300
