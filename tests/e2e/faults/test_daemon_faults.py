"""Daemons that are killed, frozen, cut off or brought down by a job."""

import ctypes
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from fleet import BIN, ROOT, Fleet, by_url, eventually
from sites import Gate, answer, in_turn, most_at_once, page, tree


@pytest.fixture
def hasty(fleet):
    fleet.config(worker_timeout="2s")
    return fleet


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_lost_fetchers_request_is_made_again_and_its_links_followed(hasty, serve, number):
    gate = Gate(page("Late", "/never"))
    site = serve({"/slow": in_turn(gate, page("Slow", "/next")), "/next": page()})
    first, *_ = hasty.start_all()
    hasty.push(site.url("/slow"))
    eventually(site.got)
    first.send(number)
    second = hasty.start("fetcher")
    hasty.wait()
    gate.open()
    first.send(signal.SIGCONT)
    if number == signal.SIGSTOP:
        eventually(lambda: "Redis is back" in first.log())
    assert second.is_running()
    assert [r["title"] for r in hasty.records()] == ["Slow", ""]
    assert hasty.count("admitted") == 2 and hasty.leftovers() == []


@pytest.mark.slow
def test_a_post_that_may_have_been_sent_fails_as_interrupted(hasty, serve):
    site = serve({"/order": Gate(page())})
    first, *_ = hasty.start_all()
    hasty.push({"url": site.url("/order"), "json": {}})
    eventually(site.got)
    first.kill()
    hasty.start("fetcher")
    hasty.wait()
    assert [(r["outcome"], r["error"]) for r in hasty.records()] == [("failed", "interrupted")]
    assert len(site.got()) == 1 and len(hasty.dead()) == 1


@pytest.mark.slow
def test_a_slow_download_keeps_its_lease(fleet, serve):
    def drip(request):
        yield b"HTTP/1.1 200 OK\r\n\r\n"
        for _ in range(40):
            time.sleep(0.1)
            yield b"x"

    site = serve({"/": drip})
    fleet.config(worker_timeout="3s")
    fleet.start_all(fetchers=2)
    assert fleet.run(site.url())[0]["bytes"] == 40 and len(site.got()) == 1


@pytest.mark.parametrize("role", ["parser", "updater"])
def test_a_job_that_a_frozen_worker_popped_is_delivered_again(hasty, serve, role):
    site = serve({"*": tree(30)})
    frozen = hasty.start_all()[1 if role == "parser" else 2]
    eventually(lambda: sum(c["cmd"] == "blpop" for c in hasty.redis.client_list()) == 3)
    frozen.send(signal.SIGSTOP)
    hasty.start(role)
    assert len(by_url(hasty.run(site.url("/p/0")))) == 30
    frozen.send(signal.SIGCONT)
    assert frozen.stop() == 0
    assert hasty.count("done") == 30 and hasty.leftovers() == []


def test_a_fetcher_drains_on_sigterm_and_stops_at_once_on_a_second(fleet, serve):
    gate = Gate(page("Finished"))
    site = serve({"/a": gate, "/b": Gate(page())})
    fleet.config(host_connections=1)
    first, *_ = fleet.start_all()
    fleet.push(site.url("/a"), site.url("/b"))
    eventually(site.got)
    first.send(signal.SIGTERM)
    eventually(lambda: "draining" in first.log())
    gate.open()
    assert first.process.wait(60) == 0 and site.targets() == ["/a"]
    assert eventually(fleet.records)[0]["title"] == "Finished"

    second = fleet.start("fetcher")
    eventually(lambda: site.got("/b"))
    second.send(signal.SIGTERM)
    eventually(lambda: "draining" in second.log())
    second.send(signal.SIGTERM)
    assert second.process.wait(60) == 130


def revive_until_finished(fleet, daemon, start):
    def finished():
        nonlocal daemon
        daemon = daemon if daemon.is_running() else start()
        return fleet.status()["state"] == "finished"

    eventually(finished, timeout=120)


@pytest.mark.slow
@pytest.mark.parametrize("role", ["parser", "updater"])
def test_a_job_that_crashes_its_worker_dies_and_its_batch_mates_do_not(fleet, serve, role):
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", "poison.so",
                    ROOT / "tests/support/poison.c"], check=True)
    environment = {**os.environ, "LD_PRELOAD": str(Path("poison.so").resolve()),
                   "ASAN_OPTIONS": "verify_asan_link_order=0"}
    site = serve({"*": page("fine"),
                  "/7": answer("<title>poison</title>", type="text/html; charset=koi8-u")})
    fleet.config(worker_timeout="1500ms")
    fleet.start_all(1, role != "parser", role != "updater")
    fleet.push(*(site.url(f"/{n}") for n in range(20)))
    eventually(lambda: fleet.count("parsing" if role == "parser" else "updating") == 20)

    def start():
        return fleet.start(role, env=environment)

    revive_until_finished(fleet, start(), start)
    assert [(entry["job"], entry["error"]) for entry in fleet.dead()] == [
        (site.url("/7"), "crashed")]
    assert sum(r["title"] == "fine" for r in fleet.records()) == 19
    assert fleet.leftovers() == []


@pytest.mark.slow
def test_a_job_that_crashes_its_fetcher_dies_and_those_beside_it_do_not(fleet, serve):
    def start():
        return fleet.start("fetcher")

    def poison(request):
        fleet.daemons[-1].kill()

    site = serve({"*": lambda request: time.sleep(0.2) or page("fine"), "/0": poison})
    fleet.config(worker_timeout="1500ms", host_connections=8)
    fleet.start_all(fetchers=0)
    fleet.push(*(site.url(f"/{n}") for n in range(8)))
    revive_until_finished(fleet, start(), start)
    assert [(entry["job"], entry["error"]) for entry in fleet.dead()] == [
        (site.url("/0"), "crashed")]
    assert sum(r["title"] == "fine" for r in fleet.records()) == 7


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True)


@pytest.fixture
def machines():
    """Namespaces for a hub and two machines, joined by links that a test may cut."""
    names = [f"trawl-{os.getpid()}-{role}" for role in ("hub", "a", "b")]
    if os.geteuid() != 0 or subprocess.run(["ip", "netns", "add", names[0]]).returncode:
        pytest.skip("making network namespaces needs root")
    try:
        ip("-n", names[0], "link", "set", "lo", "up")
        for n, name in enumerate(names[1:], 1):
            ip("netns", "add", name)
            for link, subnet in (("redis", n), ("web", 10 + n)):
                ip("-n", names[0], "link", "add", f"{link}{n}", "type", "veth", "peer", link,
                   "netns", name)
                for where, device, last in ((names[0], f"{link}{n}", 1), (name, link, 2)):
                    ip("-n", where, "addr", "add", f"10.77.{subnet}.{last}/24", "dev", device)
                    ip("-n", where, "link", "set", device, "up")
            ip("-n", name, "route", "add", "10.77.0.1", "via", f"10.77.{10 + n}.1")
        ip("-n", names[0], "addr", "add", "10.77.0.1/32", "dev", "lo")
        yield names
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name], capture_output=True)


@pytest.fixture
def in_hub(machines):
    """Moves this thread, and so the servers that it starts, into the hub."""
    setns = ctypes.CDLL(None).setns
    with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{machines[0]}") as hub:
        assert setns(hub.fileno(), 0) == 0
        yield machines
        assert setns(home.fileno(), 0) == 0


@pytest.mark.slow
def test_a_partitioned_machine_ends_its_requests_before_its_slots_go(in_hub, serve, tmp_path):
    hub, cut_off, other = in_hub
    fleet = Fleet(tmp_path, "--bind", "127.0.0.1", "10.77.1.1", "10.77.2.1")
    left = []

    def hold(request):
        eventually(request.client_has_left)
        left.append(time.time())

    def start_machine(name, address):
        options = ["--redis", f"redis://{address}:{fleet.server.port}"]
        extra = {"fetcher": ["--allow-net", "10.77.0.1/32"], "updater": ["--store", fleet.store]}
        return [fleet.spawn(["ip", "netns", "exec", name, BIN / f"trawl-{role}", *options,
                             *extra.get(role, [])]) for role in ("fetcher", "parser", "updater")]

    try:
        site = serve({"*": tree(200), "/p/5": in_turn(hold, tree(200))}, ["10.77.0.1"])
        fleet.config(delay=0, host_connections=1, worker_timeout="5s")
        fleet.push(site.url("/p/0"))
        stranded = start_machine(cut_off, "10.77.1.1")
        eventually(lambda: site.got("/p/5") and fleet.count("done") > 0)
        ip("-n", hub, "link", "set", "redis1", "down")
        start_machine(other, "10.77.2.1")
        fleet.wait()
        assert left[0] < site.got("/p/5")[1].began and most_at_once(site.requests) == 1

        ip("-n", hub, "link", "set", "redis1", "up")
        eventually(lambda: all("Redis is back" in daemon.log() for daemon in stranded))
        assert len(by_url(fleet.records())) == fleet.count("done") == fleet.count("admitted") == 200
        assert fleet.leftovers() == []
    finally:
        fleet.close()
