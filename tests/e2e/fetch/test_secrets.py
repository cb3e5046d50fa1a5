"""A secret goes only where it was sent, and is kept only where its owner can read it."""

import base64
import gzip
import json
import os
import re
import stat
from pathlib import Path

import pytest

from bridges import Bridge, Call
from fleet import BIN, PATIENCE, Daemon, Fleet, eventually, trawl
from postgres import PASSWORD
from sites import Gate, answer, free_port, hang_up, page, redirect

# What only the home origin may get, and what no origin may.
FOR_HOME = ("bearer", "basic", "header", "file-cookie", "login", "seed-url", "job-url",
            "job-header", "job-cookie", "job-body")
FOR_NO_ORIGIN = ("proxy", "redis", "token")


def secret(name):
    return f"Secret-{name}-Zq7"


def forms_of(name):
    return [secret(name).encode(), base64.b64encode(f"me:{secret(name)}".encode())]


def found_in(data, names=FOR_HOME + FOR_NO_ORIGIN):
    data = data.encode() if isinstance(data, str) else data
    return {name for name in names if any(form in data for form in forms_of(name))} | (
        {"store"} if PASSWORD.encode() in data else set())


def found_in_requests(site):
    return set().union(*(found_in(repr((r.target, r.headers, r.body))) for r in site.requests))


def with_login(url, name):
    return url.replace("//", f"//me:{secret(name)}@")


def write_private(name, text):
    Path(name).write_text(text)
    Path(name).chmod(0o600)


def arguments_of(pids):
    return b" ".join(Path(f"/proc/{pid}/cmdline").read_bytes() for pid in pids)


class Origins:
    """Every kind of way leads from `home` to `other`: a link, a redirect, a redirected POST."""

    def __init__(self, serve):
        self.proxy = serve({"*": answer(status=502)})
        self.other = other = serve({"*": page("Other", "/deeper")}, hosts=["127.0.0.2"])
        self.home = serve({
            "/": page("Home", "/own", "/away", "/broken", "/error", other.url("/linked")),
            "/own": page("Own"), "/away": redirect(other.url("/redirected")),
            "/login": redirect(other.url("/after-login"), 303), "/broken": hang_up,
            "/error": answer(status=500)})
        self.basic, self.seeded = serve({"*": page()}), serve({"*": page("", other.url("/s"))})
        write_private("cookies.txt",
                      f"127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\t{secret('file-cookie')}\n")
        write_private("crawl.yaml", json.dumps({
            "delay": 0, "backoff": "10ms", "retries": 1, "scope": "any",
            "keep": ["headers", "body", "timeline", "links"], "cookies-file": "cookies.txt",
            "login": {"url": self.home.url("/login"), "form": {"password": secret("login")}},
            "hosts": {
                f"127.0.0.1:{self.home.port}": {"bearer-token": secret("bearer"),
                                                "header": {"X-Key": secret("header")}},
                f"127.0.0.1:{self.basic.port}": {"basic-auth": "me:" + secret("basic")},
                "proxied.test": {"proxy": with_login(self.proxy.url(""), "proxy")}}}))
        write_private("seeds.txt", "\n".join([
            self.home.url(), self.basic.url(), with_login(self.seeded.url(), "seed-url"),
            "http://proxied.test/"]))

    def jobs(self):
        own = {"X-Own": secret("job-header"), "Cookie": "own=" + secret("job-cookie")}
        for target in ("/own", "/away", "/broken", "/error"):
            yield {"url": self.home.url(target), "headers": own}
            yield {"url": with_login(self.basic.url(target), "job-url"), "jar": "mine"}
        for target in ("/own", "/login", "/broken"):
            yield {"url": self.home.url(target), "json": {"card": secret("job-body")}}

    def call_bridge(self, port):
        """Returns all that the bridge answers."""
        token = {"Authorization": "Bearer " + secret("token")}
        calls = [Call(port, "/fetch", job, token).answer() for job in self.jobs()]
        assert {call.status for call in calls} == {200}
        wrong = {"url": with_login("ftp://127.0.0.1/", "job-url")}
        calls += [Call(port, route, wrong, token).answer() for route in ("/fetch", "/jobs")]
        calls += [Call(port, route, None, token, "GET").answer()
                  for route in ("/metrics", "/status", "/why?subject=" + self.home.url())]
        assert [call.status for call in calls[-5:]] == [400, 400, 200, 200, 200]
        return "".join(call.text for call in calls)

    def check_requests(self):
        homes = (self.home, self.basic, self.seeded)
        assert [found_in_requests(site) - {"file-cookie"} for site in homes] == [
            {"bearer", "header", "login", "job-header", "job-cookie", "job-body"},
            {"basic", "job-url"}, {"seed-url"}]
        assert "file-cookie" in found_in_requests(self.home)
        assert {"/linked", "/redirected", "/after-login", "/s"} <= set(self.other.targets())
        assert found_in_requests(self.other) == set()
        assert found_in_requests(self.proxy) == {"proxy"}

    def reports(self, *place):
        """What the commands that describe a crawl print."""
        asked = [["status"], ["status", "--json"], ["config"], ["plan"],
                 *(["why", self.home.url(target)] for target in ("/", "/broken", "/login")),
                 ["why", "http://proxied.test/"]]
        done = [trawl(*words, *place, code=None) for words in asked]
        return "".join(each.stdout + each.stderr for each in done)


def leaks_in_files(folder):
    """Archives and stores have no secrets at all. Any other file that has one is private."""
    leaks = {}
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        is_output = path.suffix in (".gz", ".db", ".log", ".csv", ".jsonl")
        if found_in(data) and (is_output or path.stat().st_mode & 0o044):
            leaks[path.name] = found_in(data)
    return leaks


@pytest.fixture
def origins(serve):
    return Origins(serve)


@pytest.mark.slow
def test_no_secret_of_a_folder_leaks_from_a_crawl_a_round_or_the_bridge(origins, tmp_path):
    gate = origins.basic.pages["/"] = Gate(page())
    port, place = free_port(), ["--dir", "."]
    shared = [*place, "--warc", "warc", "-o", "pages.jsonl", "--allow-net", "127.0.0.0/8", "-v"]
    crawl = Daemon([BIN / "trawl", "crawl", "--file", "crawl.yaml", "-i", "seeds.txt", *shared,
                    "--listen", f"127.0.0.1:{port}"], tmp_path / "crawl.log",
                   env={**os.environ, "TRAWL_TOKEN": secret("token")})
    try:
        eventually(lambda: origins.basic.got("/") and "listening on" in crawl.log())
        said = origins.call_bridge(port) + origins.reports(*place)
        children = Path(f"/proc/{crawl.pid}/task/{crawl.pid}/children").read_text().split()
        assert len(children) == 5 and found_in(arguments_of(children)) == set()
        assert leaks_in_files(".") == {}
        gate.open()
        assert crawl.process.wait(PATIENCE) == 4, crawl.log()  # The proxy fails a seed.
    finally:
        crawl.kill()
    said += crawl.log() + trawl("recrawl", *shared, code=4).stderr + origins.reports(*place)
    assert len(origins.home.got("/")) == 2 and list(Path("warc").glob("*.gz"))
    origins.check_requests()
    assert found_in(said) == set() and leaks_in_files(".") == {}


@pytest.mark.slow
def test_no_secret_of_a_fleet_leaks_from_a_crawl_a_round_or_the_bridge(
        origins, tmp_path, postgres, monkeypatch):
    fleet = Fleet(tmp_path, password=secret("redis"))
    store = postgres.new_database()
    monkeypatch.setenv("TRAWL_REDIS", fleet.url.replace("//", f"//:{secret('redis')}@"))
    monkeypatch.setenv("TRAWL_STORE", store)
    monkeypatch.setenv("TRAWL_TOKEN", secret("token"))
    try:
        steps = [trawl("config", "--file", "crawl.yaml", "results-list=trawl:results")]
        fleet.spawn([BIN / "trawl-fetcher", "-v", "--allow-net", "127.0.0.0/8"])
        fleet.spawn([BIN / "trawl-parser", "-v"])
        fleet.spawn([BIN / "trawl-updater", "-v", "--warc", "warc"])
        bridge = Bridge(fleet, place=["-v"])
        steps += [trawl("push", "-i", "seeds.txt"), trawl("wait")]
        said = origins.call_bridge(bridge.port)
        steps += [trawl("wait"), trawl("recrawl"), trawl("wait"), trawl("export")]
        said += origins.reports() + postgres.dump(store) + repr(fleet.results("trawl:results"))
        said += "".join(job["error_detail"] for job in fleet.dead())
        said += "".join(step.stdout + step.stderr for step in steps)
    finally:
        fleet.close()
    assert len(origins.home.got("/")) == 2 and list(Path("warc").glob("*.gz"))
    origins.check_requests()
    assert found_in(said) == set() and leaks_in_files(".") == {}


def test_the_snapshot_of_an_existing_folder_becomes_private(crawl, serve):
    site, snapshot = serve({"/": page()}), Path("crawl/dump.rdb")
    snapshot.parent.mkdir(0o755)
    crawl(site.url(), "--basic-auth", "me:hunter2", umask=0o022)
    assert b"hunter2" in snapshot.read_bytes() and stat.S_IMODE(snapshot.stat().st_mode) == 0o600
    snapshot.chmod(0o644)
    trawl("status", "--dir", "crawl")
    assert stat.S_IMODE(snapshot.stat().st_mode) == 0o600


@pytest.mark.parametrize("command", ["crawl", "serve"])
def test_the_server_of_a_folder_takes_jobs_and_commands_only_with_a_token(serve, tmp_path, command):
    site = serve({"/": Gate(page()), "/me": page("Mine")})
    listen = ["--listen", "127.0.0.1:0"]
    daemons = [Daemon([BIN / "trawl", "crawl", site.url(), "--dir", "crawl", "--bearer-token", "t",
                       *(listen if command == "crawl" else [])], tmp_path / "crawl.log")]
    try:
        eventually(site.got)
        if command == "serve":
            daemons.append(Daemon([BIN / "trawl", "serve", "--dir", "crawl", *listen],
                                  tmp_path / "serve.log"))
        port, token = eventually(lambda: re.search(r"http://127.0.0.1:(\d+)/#token=(\w{32})\n",
                                                   daemons[-1].log())).groups()
        for route in ("/fetch", "/jobs", "/pause"):
            for given in ({}, {"Authorization": "Bearer " + "0" * 32}):
                assert Call(int(port), route, site.url("/me"), given).answer().status == 401
        assert not site.got("/me")
        assert Call(int(port), "/metrics", None, method="GET").answer().status == 200
        mine = Call(int(port), "/fetch", site.url("/me"), {"Authorization": f"Bearer {token}"})
        assert mine.answer().json["title"] == "Mine"
    finally:
        for daemon in daemons:
            daemon.kill()
