"""A Redis that restarts, goes silent, forgets its scripts, fills up or wants a password."""

import os
import signal
import subprocess

import pytest

from fleet import BIN, ROOT, by_url, eventually, trawl
from sites import Gate, answer, gaps, page, tree

pytestmark = pytest.mark.slow


@pytest.fixture
def held(fleet, serve):
    """A crawl of 300 pages, held at one of them until `site.gate` opens."""
    gate = Gate(tree(300))
    site = serve({"*": tree(300), "/p/15": gate})
    site.gate = gate
    fleet.config(worker_timeout="3s", host_connections=1)
    site.daemons = fleet.start_all()
    fleet.push(site.url("/p/0"))
    eventually(lambda: site.got("/p/15"))
    return site


def check_finishes(fleet, site):
    site.gate.open()
    fleet.wait()
    assert len(by_url(fleet.records())) == fleet.count("done") == 300
    assert fleet.leftovers() == [] and all(daemon.is_running() for daemon in site.daemons)


def test_daemons_outlast_a_restart_and_log_it_once(fleet, held):
    fleet.redis.save()
    fleet.server.kill()
    eventually(lambda: all("lost Redis" in daemon.log() for daemon in held.daemons))
    eventually(lambda: held.got("/p/15")[0].ended)
    fleet.server.start()
    check_finishes(fleet, held)
    for daemon in held.daemons:
        eventually(lambda: "Redis is back" in daemon.log())
        assert daemon.log().count("lost Redis") == 1


def test_when_redis_goes_back_in_time_work_is_repeated_and_none_lost(fleet, held):
    fleet.redis.save()
    check_finishes(fleet, held)
    fleet.server.kill()
    fleet.server.start()
    check_finishes(fleet, held)
    assert len(held.got("/p/299")) == 2


def test_a_restart_does_not_shorten_the_delay(fleet, serve):
    site = serve({"*": page()})
    fleet.config(delay="700ms", robots="ignore")
    fleet.push(site.url("/a"), site.url("/b"))
    fleet.redis.save()
    fleet.start_all()
    eventually(site.got)
    fleet.server.kill()
    fleet.server.start()
    fleet.wait()
    assert min(gaps(site.requests)) >= 0.7


def test_daemons_outlast_a_silent_redis(fleet, held):
    fleet.server.process.send_signal(signal.SIGSTOP)
    eventually(lambda: all("lost Redis" in daemon.log() for daemon in held.daemons))
    fleet.server.process.send_signal(signal.SIGCONT)
    check_finishes(fleet, held)


def test_forgotten_scripts_are_loaded_again_without_a_word(fleet, held):
    fleet.config(worker_timeout="")
    held.pages["*"] = lambda request: fleet.redis.function_flush() and tree(300)
    check_finishes(fleet, held)
    assert len(held.got()) == 300 and [daemon.log() for daemon in held.daemons] == [""] * 3


def test_the_pipeline_drains_with_redis_past_maxmemory(fleet, held):
    fleet.redis.config_set("maxmemory", 1)
    check_finishes(fleet, held)


def test_an_inbox_that_fills_redis_is_worked_off_and_push_waits_for_room(fleet, serve):
    site = serve({"*": answer(os.urandom(20000), type="image/png")})
    fleet.config(host_connections=8)
    padding = "x" * 8000
    with open("jobs.jsonl", "w") as jobs:
        jobs.writelines(f'{{"url":"{site.url(f"/{n}")}","meta":"{padding}"}}\n' for n in range(600))
    fleet.redis.config_set("maxmemory", fleet.redis.info()["used_memory"] + 3_000_000)
    push = fleet.spawn([BIN / "trawl", "push", "--redis", fleet.url, "-i", "jobs.jsonl"])
    eventually(lambda: "near its maxmemory" in push.log())
    fleet.start_all()
    fleet.wait()
    assert push.process.wait(60) == 0 and len(fleet.records()) == 600


@pytest.mark.parametrize("policy", ["allkeys-lru", "volatile-ttl"])
def test_an_eviction_policy_that_would_drop_jobs_or_cookies_is_warned_of(fleet, policy):
    fleet.redis.config_set("maxmemory-policy", policy)
    assert all("set it to noeviction" in daemon.log() for daemon in fleet.start_all())


@pytest.mark.parametrize("key", ["trawl:dead", "trawl:fetch"])
def test_a_public_key_of_the_wrong_type_stops_nothing_for_good(fleet, held, key):
    fleet.redis.set(key, "oops")
    held.gate.open()
    eventually(lambda: any("WRONGTYPE" in daemon.log() for daemon in held.daemons))
    fleet.redis.delete(key)
    check_finishes(fleet, held)


@pytest.mark.parametrize("key", ["trawl:parse", "trawl:update"])
def test_a_stages_list_of_the_wrong_type_tears_nothing(fleet, held, key):
    fleet.redis.set(key, "oops")
    held.gate.open()
    eventually(lambda: f"{key} is a string, not a list" in fleet.trawl("status").stdout)
    assert min(fleet.counts().values()) >= 0
    fleet.redis.delete(key)
    check_finishes(fleet, held)


@pytest.mark.parametrize("rights, missing", [
    ("~shop:* ~trawl:* +@all -fcall", "+fcall"),
    ("~shop:* ~trawl:* +@all -function", "+function|load"),
    ("~shop:* +@all", "~trawl:_shared:*")])
def test_a_right_that_redis_does_not_give_is_named(fleet, rights, missing):
    fleet.redis.execute_command("FUNCTION", "FLUSH")
    fleet.redis.execute_command("ACL", "SETUSER", "shop", "on", ">pw", *rights.split())
    shop = fleet.beside("shop")
    shop.url = fleet.url.replace("//", "//shop:pw@")
    fetcher = shop.start("fetcher")
    eventually(lambda: missing in fetcher.log())
    fetcher.kill()


def test_a_crawl_runs_under_the_documented_acl_with_a_password(fleet, serve):
    manual = (ROOT / "docs" / "redis.md").read_text().replace("\\\n", "")
    command = next(line for line in manual.splitlines() if line.startswith("redis-cli ACL"))
    subprocess.run(command.replace("redis-cli", f"redis-cli -p {fleet.server.port}"), shell=True,
                   check=True, stdout=subprocess.DEVNULL)
    fleet.url = fleet.url.replace("//", "//trawl:s3cret@")
    wrong = trawl("status", "--redis", fleet.url.replace("s3cret", "wr0ng"), code=1).stderr
    assert "user and password" in wrong and "wr0ng" not in wrong
    site = serve({"*": tree(30), "/p/3": answer(status=500, headers={"Set-Cookie": "a=1"})})
    fleet.config(retries=0)
    fleet.start_all()
    assert len(fleet.run(site.url("/p/0"))) == 30
    for command in (["retry"], ["pause"], ["cancel", "--all"], ["resume"], ["wait"]):
        fleet.trawl(*command)
    assert fleet.redis.acl_log()[0]["reason"] == "auth" and len(fleet.redis.acl_log()) == 1
