"""A crawl on three masters of Redis Cluster: where its keys lie, and what it survives."""

import json
import re
import signal
import subprocess
import time

import pytest

from bridges import Bridge
from fleet import ROOT, Fleet, eventually, trawl
from sites import page
from topologies import Cluster
from scenarios.web import Web, apart, outcomes, shard_of

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tmp_path):
    return Cluster(tmp_path, with_replicas=True)


def test_three_hundred_hosts_come_out_as_on_one_redis_and_lie_evenly(fleet, running, tmp_path):
    web = running(Web())
    web.begin(fleet)
    assert web.check(fleet) == 0
    keys = [node.client.dbsize() for node in fleet.server.masters()]
    assert len(keys) == 3 and all(abs(count * 3 / sum(keys) - 1) <= 0.25 for count in keys), keys

    (tmp_path / "single").mkdir()
    single = Fleet(tmp_path / "single")
    try:
        web.begin(single, delay=0)
        single.wait()
        assert outcomes(single) == outcomes(fleet)
    finally:
        single.close()


@pytest.mark.parametrize("holds_hub", [True, False])
def test_a_crawl_is_complete_and_polite_through_a_masters_death(fleet, running, holds_hub):
    web, cluster = running(Web()), fleet.server
    hub = cluster.owner("trawl:fetch")
    victim = next(node for node in cluster.masters() if (node is hub) == holds_hub)
    fleet.url = victim.url.replace("://", "+cluster://")
    daemons = web.begin(fleet)
    web.await_share(0.3)
    victim.kill()
    fleet.url = f"{fleet.url},127.0.0.1:{cluster.live()[0].port}"
    eventually(lambda: len(cluster.masters()) == 3 and cluster.is_up())
    web.check(fleet)
    assert all(daemon.log().count("lost Redis") == 1 for daemon in daemons)


def test_a_crawl_is_complete_and_polite_while_its_slots_migrate(fleet, running):
    web, cluster = running(Web()), fleet.server
    fleet.config(results_list="app:results")
    daemons = web.begin(fleet)
    hub, *shards = fleet.prefixes()
    for share, key in enumerate([shards[0], hub, "app:results", shards[5], shards[11], shards[0]]):
        web.await_share(0.05 + share / 10)
        cluster.migrate(key, between_steps=lambda: time.sleep(0.05))
    assert web.check(fleet) == 0
    assert sorted(r["url"] for r in fleet.results("app:results")) == sorted(web.expected())
    assert not any("lost Redis" in daemon.log() for daemon in daemons)
    refusals = [node.client.info("errorstats") for node in cluster.masters()]
    assert all(any(f"errorstat_{kind}" in each for each in refusals)
               for kind in ("MOVED", "ASK", "TRYAGAIN"))


def test_push_waits_for_a_replica_and_says_if_none_answers(fleet):
    cluster = fleet.server
    master = cluster.owner("trawl:fetch")
    replica = cluster.nodes[cluster.nodes.index(master) + 3]
    fleet.trawl("push", "http://a.test/")
    assert master.client.info("commandstats")["cmdstat_wait"]["calls"] == 1
    replica.process.send_signal(signal.SIGSTOP)
    assert "no replica has confirmed" in fleet.trawl("push", "http://b.test/", code=1).stderr
    assert fleet.redis.llen("trawl:fetch") == 2


def test_the_bridge_accepts_jobs_only_once_a_replica_has_them(fleet):
    cluster = fleet.server
    replica = cluster.nodes[cluster.nodes.index(cluster.owner("trawl:fetch")) + 3]
    bridge = Bridge(fleet)
    replica.process.send_signal(signal.SIGSTOP)
    refused = bridge.post("/jobs", {"url": "http://a.test/"})
    assert refused.status == 503 and "no replica has confirmed" in refused.json["error_detail"]
    replica.process.send_signal(signal.SIGCONT)
    assert bridge.post("/jobs", {"url": "http://b.test/"}).status == 202


def test_a_job_leaves_the_hub_only_when_a_failover_would_not_send_it_again(fleet, serve):
    cluster = fleet.server
    fleet.start_all(fetchers=0)
    hub, prefixes = cluster.owner("trawl:fetch"), fleet.prefixes()
    host = next(h for h in apart(12) if cluster.owner(prefixes[shard_of(h)]) is not hub)
    site = serve({"*": page()}, [host])
    fleet.trawl("push", "-i", "-", input=json.dumps({"url": site.url(), "method": "POST"}))
    replica = cluster.nodes[3 + cluster.nodes.index(hub)]
    replica.client.execute_command("CLIENT", "PAUSE", 3000, "WRITE")
    fleet.start("fetcher")
    eventually(lambda: hub.client.llen("trawl:fetch") == 0)
    hub.kill()
    eventually(lambda: len(cluster.masters()) == 3 and cluster.is_up())
    fleet.url = replica.url.replace("://", "+cluster://")
    fleet.wait()
    assert [request.method for request in site.got()] == ["POST"]


def test_a_silent_first_node_is_passed_over(fleet):
    hub = fleet.server.owner("trawl:fetch")
    silent = fleet.server.nodes[-1]
    silent.process.send_signal(signal.SIGSTOP)
    trawl("status", "--redis", f"redis+cluster://127.0.0.1:{silent.port},127.0.0.1:{hub.port}")


def test_the_manual_names_the_lists_and_its_acl_suffices(fleet, running):
    manual = (ROOT / "docs" / "redis.md").read_text().replace("\\\n", "")
    command = next(line for line in manual.splitlines() if line.startswith("redis-cli ACL"))
    for node in fleet.server.nodes:
        subprocess.run(command.replace("redis-cli", f"redis-cli -p {node.port}"), shell=True,
                       check=True, stdout=subprocess.DEVNULL)
    fleet.url = fleet.url.replace("//", "//trawl:s3cret@")
    wrong = trawl("status", "--redis", fleet.url.replace("s3cret", "wr0ng"), code=1).stderr
    assert "user and password" in wrong and "wr0ng" not in wrong
    web = running(Web(hosts=20))
    web.begin(fleet)
    fleet.server.migrate(fleet.prefixes()[1], between_steps=lambda: time.sleep(0.05))
    web.check(fleet)
    assert fleet.ask({"url": web.seed})["status"] == 200
    assert {entry["reason"] for node in fleet.server.nodes
            for entry in node.client.acl_log()} == {"auth"}
    tags = re.search(r"for tag in ([\d ]+);", manual)[1].split()
    assert fleet.prefixes() == ["trawl:{trawl:fetch}:", *(f"trawl:{{{tag}}}:" for tag in tags)]

    plain = fleet.url.replace("+cluster", "")
    for node in fleet.server.masters():
        url = re.sub(r"\d+$", str(node.port), plain)
        assert "redis+cluster://" in trawl("push", "--redis", url, web.seed, code=1).stderr
