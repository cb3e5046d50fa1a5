"""A crawl on a master that sentinels replace."""

import pytest

from fleet import Fleet, eventually, trawl
from topologies import Sentinels, replication
from scenarios.web import Web

pytestmark = pytest.mark.slow


@pytest.fixture
def server(tmp_path):
    return Sentinels(tmp_path)


@pytest.mark.parametrize("fault", ["death", "order"])
def test_a_crawl_is_complete_and_polite_through_a_failover(fleet, running, fault):
    web, servers = running(Web()), fleet.server
    daemons = web.begin(fleet)
    web.await_share(0.3)
    servers.sentinels[0].kill()
    if fault == "death":
        servers.master.kill()
    else:
        servers.sentinels[1].client.execute_command("SENTINEL", "FAILOVER", "main")
    eventually(lambda: all(
        each.client.sentinel_get_master_addr_by_name("main")[1] == servers.replica.port
        for each in servers.sentinels[1:]))
    assert replication(servers.replica)["role"] == "master"
    fleet.redis = servers.replica.client
    web.check(fleet)
    assert all("Redis is back" in daemon.log() for daemon in daemons)


def test_work_goes_on_with_no_sentinel_left_and_a_wrong_name_is_explained(fleet, running):
    assert "knows no master called other" in trawl(
        "status", "--redis", fleet.url.replace("/main", "/other"), code=1).stderr
    web = running(Web(hosts=30))
    daemons = web.begin(fleet)
    web.await_share(0.1)
    for sentinel in fleet.server.sentinels:
        sentinel.kill()
    assert "the sentinel 127.0.0.1:" in fleet.trawl("status", code=1).stderr
    fleet.url = fleet.server.master.url
    assert web.check(fleet) == 0
    assert not any("lost Redis" in daemon.log() for daemon in daemons)


def test_sentinels_may_have_a_password_of_their_own(tmp_path, running):
    servers = Sentinels(tmp_path, password="s3cret", sentinel_password="w@tch")
    fleet = Fleet(tmp_path, server=servers)
    try:
        fleet.url = servers.url.replace("//", "//default:s3cret@") + "/3"
        refusal = fleet.trawl("status", code=1).stderr
        assert "sentinel-password" in refusal and "s3cret" not in refusal
        fleet.url += "?sentinel-password=w%40tch"
        web = running(Web(hosts=5))
        web.begin(fleet)
        web.check(fleet)
        assert list(servers.master.client.info("keyspace")) == ["db3"]
    finally:
        fleet.close()
