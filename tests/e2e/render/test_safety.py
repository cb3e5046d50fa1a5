"""A page can neither reach what the crawl may not, nor harm the next page. A kill loses none."""

import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from fleet import BIN, descendants, eventually, trawl
from outcomes import by_target
from scenarios.applications import scripted, showing
from scenarios.traps import words
from sites import Gate, answer, free_port, listen, page, readable, robots, stall

pytestmark = pytest.mark.slow

TEXT = f"<p>{words(0, 80)}"


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_a_page_cannot_reach_a_barred_server_by_any_means(crawl, serve):
    port = free_port()
    with listen("127.0.0.2", port) as stream, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.2", port))
        to = f"127.0.0.2:{port}"
        attempts = f"fetch('http://{to}/').catch(() => 0); new WebSocket('ws://{to}/');"
        site = serve({
            "/": scripted(attempts + f"""
                new Worker('/worker.js'); new SharedWorker('/worker.js');
                navigator.serviceWorker.register('/worker.js');
                navigator.sendBeacon('http://{to}/');
                new EventSource('http://{to}/'); new WebTransport('https://{to}/');
                const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{to}'}},
                    {{urls: 'turn:{to}?transport=tcp', username: 'a', credential: 'b'}}]}});
                peer.createDataChannel(''); peer.setLocalDescription();
                shown.textContent = 'tried'""",
                          f"<h1 id=shown></h1>{TEXT}<link rel=preconnect href=http://{to}/>"
                          f"<script src=http://{to}/a.js></script><img src=http://{to}/>"),
            "/worker.js": answer(attempts, type="text/javascript")})
        [record] = crawl(site.url(), "--render", "always", "--field", "shown=h1").records
        assert record["fields"] == {"shown": "tried"} and site.got("/worker.js")
        assert readable([stream, datagrams], 0) == []


def test_the_browser_has_a_network_of_its_own_and_none_of_the_daemons_secrets(fleet):
    renderer = fleet.start("renderer", env={**os.environ, "SECRET": "hidden"})
    eventually(lambda: fleet.status()["workers"].get("renderer"))
    first = descendants(renderer.pid)[0]
    assert [line.split(":")[0].strip() for line in Path(f"/proc/{first}/net/route").read_text()
            .splitlines()[1:]] == []
    assert os.readlink(f"/proc/{first}/ns/net") != os.readlink("/proc/self/ns/net")
    assert "Uid:\t0\t" not in Path(f"/proc/{first}/status").read_text()
    assert b"hidden" not in Path(f"/proc/{first}/environ").read_bytes()


def test_robots_txt_binds_a_pages_requests_and_an_empty_result_is_no_good_page(crawl, serve):
    site = serve({"/robots.txt": robots("User-agent: *\nDisallow: /api"), "/": showing(),
                  "/full": scripted("fetch('/api')", TEXT)})
    done = crawl(site.url(), site.url("/full"), "--render", "always", code=4)
    records = by_target(done.records)
    assert (records["/"]["error"], records["/full"]["error"]) == ("render", None)
    assert "robots.txt line 2" in records["/"]["error_detail"] and not site.got("/api")


def test_credentials_go_only_to_the_pages_own_origin(fleet, serve):
    other = serve({"/": answer(headers={"Set-Cookie": "session=1"}), "*": answer("x")},
                  hosts=["127.0.0.2"])
    site = serve({"/": scripted(f"fetch('/api'); fetch('{other.url('/api')}', "
                                "{credentials: 'include'})", TEXT), "/api": answer("x")})
    for each in (site, other):
        fleet.config("--host", f"{each.hosts[0]}:{each.port}", bearer_token=each.hosts[0])
    fleet.start_all(renderers=1)
    fleet.run(other.url())
    assert fleet.ask({"url": site.url(), "render": "always", "jar": "crawl",
                      "headers": {"X-Key": "own"}})["rendered"]
    [own], [foreign] = site.got("/api"), other.got("/api")
    assert (own.header("Authorization"), own.header("X-Key")) == ("Bearer 127.0.0.1", "own")
    assert [foreign.header(name) for name in ("Authorization", "X-Key", "Cookie")] == [None] * 3


HOSTILE = {
    "/loop": (scripted("for (;;);"), "timeout"),
    "/heap": (scripted("for (const all = [];;) all.push(new Array(1e6).fill(0.5))"), ""),
    "/buffers": (scripted("for (const all = [];;) try { all.push(new Uint8Array(1e8).fill(1)) } "
                          "catch {}"), ""),
    "/endless": (showing("/never"), "/never"),
}


def test_a_hostile_page_fails_by_itself_and_the_next_is_unharmed(crawl, serve):
    site = serve({target: made for target, (made, _) in HOSTILE.items()})
    site.pages.update({"/good": showing(), "/api": answer("Lamp"), "/never": stall})
    done = crawl(*map(site.url, [*HOSTILE, "/good"]), "--render", "always", "--timeout", "5s",
                 "--retries", "0", "--field", "shown=h1", code=4)
    records = by_target(done.records)
    assert records.pop("/good")["fields"] == {"shown": "Lamp"}
    assert [(record["error"], HOSTILE[target][1] in record["error_detail"], record["fields"])
            for target, record in records.items()] == [("render", True, None)] * len(HOSTILE)


@pytest.mark.parametrize("victim", ["browser", "renderer", "redis"])
def test_a_kill_loses_no_page_and_leaves_no_process(fleet, serve, victim):
    gate = Gate(answer("Lamp"))
    site = serve({"/api": gate, "*": showing()})
    fleet.config(render="always", field="shown=h1", worker_timeout="3s")
    renderer = fleet.start_all(renderers=1)[-1]
    fleet.push(*(site.url(f"/{n}") for n in range(6)))
    eventually(lambda: site.got("/api"))
    processes = descendants(renderer.pid)
    if victim == "browser":
        os.kill(processes[1], signal.SIGKILL)
    elif victim == "renderer":
        renderer.kill()
        renderer = fleet.start("renderer")
    else:
        fleet.redis.client_kill_filter(_type="normal", skipme=True)
    gate.open()
    fleet.wait()
    assert [record["fields"] for record in fleet.records()] == [{"shown": "Lamp"}] * 6
    assert fleet.count("admitted") == 6 and fleet.leftovers() == []
    processes += descendants(renderer.pid)
    assert renderer.stop() == 0
    eventually(lambda: not any(map(is_alive, processes)))


def test_a_page_that_is_rendered_again_gets_its_answers_without_repeating_a_post(fleet, serve):
    gate = Gate(answer("Lamp"))
    site = serve({"/order": answer("7", headers={"Cache-Control": "no-store"}), "/api": gate,
                  "*": scripted("""(async () => {
                      const text = async (...call) => (await fetch(...call)).text();
                      const order = await text('/order', {method: 'POST', body: 'one'});
                      shown.textContent = order + await text('/api', {method: 'POST'})})()""",
                                "<h1 id=shown></h1>")})
    fleet.config(render="always", field="shown=h1", worker_timeout="3s")
    renderer = fleet.start_all(renderers=1)[-1]
    fleet.push(site.url("/a"))
    eventually(lambda: site.got("/api"))
    renderer.kill()
    fleet.start("renderer")
    gate.open()
    fleet.wait()
    assert (len(site.got("/order")), len(site.got("/api"))) == (1, 1)
    fleet.run(site.url("/b"))
    assert [record["fields"] for record in fleet.records()] == [{"shown": "7Lamp"}] * 2
    assert len(site.got("/order")) == 2


def test_pages_that_wait_for_a_renderer_hold_up_only_their_host_and_never_the_backlog(fleet, serve):
    site = serve({"/api": answer("Lamp"), "*": showing()})
    other = serve({"*": page("Plain")}, hosts=["127.0.0.2"])
    fleet.config("--host", "127.0.0.1", render="always")
    fleet.config(max_backlog="20KB", delay="10ms")
    fleet.start_all()
    fleet.push(*(site.url(f"/{n}") for n in range(40)), *(other.url(f"/{n}") for n in range(20)))
    eventually(lambda: fleet.count("done") == 20 and fleet.redis.llen("trawl:render"))
    assert "start trawl-renderer" in fleet.trawl("status").stdout
    fleet.config(max_backlog="1KB")
    fleet.start("renderer")
    fleet.wait()
    assert sum(record["rendered"] is True for record in fleet.records()) == 40


def test_an_interrupted_crawl_goes_on_with_the_pages_that_were_being_rendered(crawl, serve):
    gate = Gate(answer("Lamp"))
    site = serve({"/": showing(), "/api": gate})
    flags = [site.url(), "--render", "always", "--field", "shown=h1"]
    with subprocess.Popen([BIN / "trawl", "crawl", "--dir", "crawl", *flags]) as running:
        eventually(lambda: site.got("/api"))
        running.send_signal(signal.SIGINT)
        gate.open()
    assert [record["fields"] for record in crawl(*flags).records] == [{"shown": "Lamp"}]


def path_with(folder, *programs):
    folder.mkdir()
    for name in programs:
        (folder / name).symlink_to(shutil.which(name))
    return {**os.environ, "PATH": str(folder)}


def test_without_chromium_the_error_has_the_command_that_installs_it(crawl, serve, tmp_path):
    site = serve({"/": showing()})
    env = path_with(tmp_path / "bin", "redis-server")
    assert len(crawl(site.url(), env=env).records) == 1
    for done in (crawl(site.url(), "--render", "auto", env=env, code=2),
                 trawl("get", site.url(), "--render", "always", env=env, code=1)):
        assert "sudo apt install chromium-headless-shell" in done.stderr


def test_without_its_sandbox_a_renderer_refuses_and_says_why(fleet, tmp_path):
    env = path_with(tmp_path / "bin", "chromium-headless-shell")
    unshare = tmp_path / "bin/unshare"
    unshare.write_text("#!/bin/sh\necho 'unshare failed: Operation not permitted' >&2; exit 1\n")
    unshare.chmod(0o755)
    renderer = fleet.start("renderer", env=env)
    assert renderer.process.wait(60) == 1
    assert "Operation not permitted" in renderer.log() and "namespace" in renderer.log()
