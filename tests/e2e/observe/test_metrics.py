"""What `trawl serve` offers to monitoring and to scripts, and `trawl crawl --listen`."""

import contextlib
import os
import re
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from bridges import Bridge
from fleet import PATIENCE, ROOT, eventually, trawl
from servers import accepts
from sites import Gate, free_port, hang_up, page

TOKEN = {"Authorization": "Bearer s3cret"}


def promtool(*args, **options):
    done = subprocess.run(["promtool", *args], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def scrape(bridge):
    got = bridge.get("/metrics")
    assert (got.status, got.headers.get_content_type()) == (200, "text/plain")
    promtool("check", "metrics", input=got.text)
    samples = re.findall(r'^trawl_(\w+){crawl="trawl",?(.*)} (\S+)$', got.text, re.M)
    assert len(samples) == len(re.findall("^[^#]", got.text, re.M))
    return {f"{name} {label}".strip(): float(value) for name, label, value in samples}


def test_the_alert_rules_pass_their_tests_and_use_metrics_that_exist(fleet):
    promtool("test", "rules", ROOT / "deploy/alerts.test.yml")
    used = set(re.findall(r"trawl_(\w+)", (ROOT / "deploy/alerts.yml").read_text()))
    assert used <= set(re.findall(r"# TYPE trawl_(\w+)", Bridge(fleet).get("/metrics").text))


def test_metrics_and_status_count_a_crawl(fleet, serve):
    site = serve({"/": page("Home", "/a", "/missing", "/rude"), "/a": page("A"), "/rude": hang_up})
    bridge = Bridge(fleet)
    fleet.push(site.url())
    assert scrape(bridge)['queue_length queue="fetch"'] == 1
    fleet.start_all()
    fleet.wait()
    eventually(lambda: scrape(bridge)["response_seconds_count"] >= 3)
    metrics = scrape(bridge)
    expected = {"jobs_done_total": 4, "jobs_dead_total": 1, 'queue_length queue="dead"': 1,
                'state state="finished"': 1, 'state state="running"': 0, 'jobs stage="waiting"': 0,
                'workers role="parser"': 1, 'outcomes_total outcome="fetched"': 3,
                'answers_total status="4xx"': 1, 'bottleneck kind="finished"': 1,
                "complete": 1, "missing_pages": 0, "down_origins": 0, "files_total": 0}
    assert {name: metrics[name] for name in expected} == expected
    assert metrics["requests_total"] > metrics["requests_reused_total"] > 0
    buckets = [n for name, n in metrics.items() if name.startswith("response_seconds_bucket")]
    assert buckets == sorted(buckets) and buckets[-1] == metrics["response_seconds_count"]
    assert not any("127.0.0.1" in name for name in metrics)
    served, printed = bridge.get("/status").json, fleet.status()
    assert served.keys() == {*printed, "has_store"} and served["tallies"] == printed["tallies"]


def test_health_and_status_follow_redis_away_and_back(fleet):
    bridge = Bridge(fleet)
    eventually(lambda: bridge.get("/healthz").status == 200)
    assert bridge.get("/status").status == 200
    fleet.redis.save()
    fleet.server.kill()
    eventually(lambda: bridge.get("/healthz").status == 503)
    assert bridge.get("/metrics").fault == (503, "unavailable")
    fleet.server.start()
    assert bridge.get("/status").status == 200
    eventually(lambda: bridge.get("/healthz").status == 200)


def test_a_stalled_redis_holds_up_only_those_who_need_it(fleet):
    bridge = Bridge(fleet, "--deadline", "200ms")
    fleet.server.process.send_signal(signal.SIGSTOP)
    calls = [bridge.call("/status", None, method="GET") for _ in range(3)]
    assert bridge.get("/").status == 200
    assert [call.answer().fault for call in calls] == [(504, "deadline")] * 3
    fleet.server.process.send_signal(signal.SIGCONT)
    eventually(lambda: bridge.get("/status").status == 200)


def test_a_token_guards_data_and_actions_but_not_the_page_or_health(fleet):
    bridge = Bridge(fleet, "--token", "s3cret")
    eventually(lambda: bridge.get("/healthz").status == 200)
    policy = bridge.get("/").headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    for path in "/status", "/metrics", "/why?subject=a.test", "/hosts":
        assert (bridge.get(path).status, bridge.get(path, headers=TOKEN).status) == (401, 200)
    for path in "/results", "/result?row=1", "/deferred", "/last-status":
        assert bridge.get(path).status == 401
        assert bridge.get(path, headers=TOKEN).status == (204 if "status" in path else 404)
    for path in "/pause", "/resume", "/retry":
        assert bridge.post(path, "").status == 401
        assert bridge.post(path, "", headers={**TOKEN, "Origin": "http://a.test"}).status == 403
        assert bridge.get(path, headers=TOKEN).status == 405
        assert bridge.post(path, "", headers=TOKEN).status == 200


def test_what_is_not_a_host_is_refused_and_pauses_nothing(fleet):
    bridge = Bridge(fleet)
    for body in "*", "not a host", "\0":
        for path in "/pause", "/retry":
            assert bridge.post(path, body).fault == (400, "invalid_request")
    for path in "/why", "/why?subject=%20", "/why?subject=http://":
        assert bridge.get(path).fault == (400, "invalid_request")
    assert (fleet.status()["state"], fleet.status()["paused_hosts"]) == ("finished", [])


def test_a_store_that_fails_is_named_in_a_503_beside_what_redis_knows(fleet, serve):
    site, bridge = serve({"/": page()}), Bridge(fleet, "--store", fleet.store)

    def check(verdict):
        for path in "/results", "/result?row=1", f"/why?subject={site.url()}":
            got = bridge.get(path)
            assert got.fault == (503, "store_unavailable")
            assert "pages.db" in got.json["error_detail"]
        assert got.json["verdict"] == verdict

    check("unseen")
    updater = fleet.start_all()[2]
    fleet.run(site.url())
    updater.stop()
    with contextlib.closing(sqlite3.connect(fleet.store)) as store:
        store.execute("ALTER TABLE pages RENAME TO elsewhere")
    check("done")
    assert bridge.get("/why?subject=http://").fault == (400, "invalid_request")


@pytest.mark.parametrize("command", ["crawl", "recrawl"])
def test_a_local_crawl_listens_for_as_long_as_it_runs(fleet, serve, crawl, command):
    site = serve({"/": page("Home")})
    if command == "recrawl":
        crawl(site.url())
    gate = site.pages["/"] = Gate(page("Home"))
    seeds = [site.url()] if command == "crawl" else []
    bridge = Bridge(fleet, *seeds, "--token", "s3cret", command=command, place=["--dir", "crawl"])
    eventually(lambda: bridge.get("/status", headers=TOKEN).json["fetching"] == 1)
    assert bridge.get("/status").status == 401
    gate.open()
    assert bridge.daemon.process.wait(PATIENCE) == 0
    assert not accepts("127.0.0.1", bridge.port)


def test_a_local_server_is_restarted_and_dies_with_a_killed_crawl(fleet, serve):
    bridge = Bridge(fleet, serve({"/": Gate(None)}).url(), command="crawl",
                    place=["--dir", "crawl"], port=free_port())
    children = Path(f"/proc/{bridge.daemon.pid}/task/{bridge.daemon.pid}/children").read_text()
    server, = (pid for pid in children.split()
               if "\0serve\0" in Path(f"/proc/{pid}/cmdline").read_text())
    os.kill(int(server), signal.SIGKILL)
    eventually(lambda: bridge.daemon.log().count("listening on") == 2)
    assert bridge.get("/status").json["state"] == "running"
    bridge.daemon.kill()
    eventually(lambda: not accepts("127.0.0.1", bridge.port))


def test_a_crawl_that_cannot_listen_says_so_before_it_starts(serve):
    site = serve()
    for flags, code, complaint in [
        (["--listen", f"127.0.0.1:{site.port}"], 1, f"{site.port}: Address already in use"),
        (["--listen", "8080"], 2, "--listen"),
        (["--token", "s3cret"], 2, "--token needs --listen"),
    ]:
        assert complaint in trawl("crawl", site.url(), "--dir", "crawl", *flags, code=code).stderr
    assert not site.requests and not os.path.exists("crawl")
