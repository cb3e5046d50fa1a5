import http.client
import json
import os
import resource
import signal
import subprocess
import time

import pytest

from bridges import Bridge, Call, DelayServer
from fleet import BIN, PATIENCE, eventually, trawl
from servers import accepts
from sites import Gate, answer, free_port, page, readable, redirect

JOB = {"url": "http://127.0.0.1:1/"}  # for a fleet without fetchers
JOB_LIMIT, LINES_LIMIT = 1023 << 10, 8 << 20


@pytest.fixture
def bridge(fleet):
    return Bridge(fleet)


def inbox(fleet):
    return fleet.redis.lrange("trawl:fetch", 0, -1)


def open_files(bridge):
    return len(os.listdir(f"/proc/{bridge.daemon.pid}/fd"))


def test_fetch_answers_with_the_record_and_follows_links_only_if_asked(fleet, bridge, serve):
    site = serve({"/": page("Home", "/next"), "/old": redirect("/")})
    fleet.start_all()
    got = bridge.post("/fetch", {"url": site.url("/old"), "follow": None, "reply_to": None})
    record = got.json
    assert (got.status, record["url"], record["title"]) == (200, site.url(), "Home")
    assert (record["id"], record["meta"], len(record["timeline"])) == (None, None, 1)
    assert "<title>Home" in record["body"] and record["headers"]
    assert bridge.post("/fetch", site.url("/missing")).json["status"] == 404
    fleet.wait()
    assert site.targets() == ["/old", "/", "/missing"]
    bridge.post("/fetch", {"url": site.url(), "follow": True})
    fleet.wait()
    assert site.got("/next")
    assert not fleet.redis.keys("trawl:reply:*")


def test_a_job_that_fails_or_is_not_admitted_still_has_its_record(fleet, bridge, serve):
    fleet.config(max_pages=1)
    fleet.start_all()
    failed = bridge.post("/fetch", {"url": f"http://127.0.0.1:{free_port()}/", "retries": 0})
    assert (failed.status, failed.json["error"]) == (200, "connect")
    assert bridge.post("/fetch", serve().url()).json["outcome"] == "refused"


def test_callers_of_one_url_each_get_their_own_answer(fleet, bridge, serve):
    gates = [Gate(answer(f"for {n}")) for n in range(6)]
    site = serve({"/": lambda request: gates[int(request.header("X-Caller"))]})
    fleet.config(host_connections=6)
    fleet.start_all()
    bridges = [bridge, Bridge(fleet)]
    calls = [bridges[n % 2].call("/fetch", f'{{"url": "{site.url()}", "id": 7, "meta": [1.10], '
                                           f'"headers": {{"X-Caller": "{n}"}}}}') for n in range(6)]
    eventually(lambda: len(site.got()) == 6)
    for n in reversed(range(6)):
        gates[n].open()
        got = calls[n].answer()
        assert got.json["body"] == f"for {n}" and '"id":7,"meta":[1.10]' in got.text


def test_hundreds_wait_at_once_without_threads_or_redis_connections(fleet, running):
    server = running(DelayServer("--hosts", "2", "--jitter", "50ms"))
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    bridge = Bridge(fleet, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE,
                                                                 (128, most)))
    urls = [server.url(f"/{n}", f"127.0.0.{n % 2 + 1}") for n in range(300)]
    calls = [bridge.call("/fetch", url) for url in urls]
    eventually(lambda: len(inbox(fleet)) == len(urls))
    assert len(os.listdir(f"/proc/{bridge.daemon.pid}/task")) < 10
    assert len(fleet.redis.client_list()) == 3
    fleet.config(host_connections=150)
    fleet.start_all()
    records = [call.answer().json for call in calls]
    assert [(r["url"], r["body"]) for r in records] == [(url, "ok\n") for url in urls]


def test_callers_past_the_limit_of_connections_wait_their_turn(fleet):
    bridge = Bridge(fleet, "--deadline", "20ms",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (68, 68)))
    calls = [bridge.call("/fetch", JOB) for _ in range(12)]
    assert [call.answer().status for call in calls] == [504] * 12


def test_one_connection_serves_many_requests(fleet, bridge):
    connection = http.client.HTTPConnection("127.0.0.1", bridge.port, timeout=PATIENCE)
    for body, status in [(JOB["url"], 202), ("{", 400), (JOB["url"], 202)]:
        connection.request("POST", "/jobs", body)
        response = connection.getresponse()
        assert (response.status, response.will_close) == (status, False) and response.read()
    connection.close()


def test_the_deadline_gives_a_504_and_the_late_reply_is_dropped(fleet, serve):
    bridge = Bridge(fleet, env={**os.environ, "TRAWL_DEADLINE": "50ms"})
    got = bridge.post("/fetch", serve().url())
    assert got.fault == (504, "deadline") and "50ms" in got.json["error_detail"]
    fleet.start_all()
    eventually(lambda: fleet.count("done") == 1 and not fleet.redis.keys("trawl:reply:*"))


def test_callers_that_leave_free_their_connections(fleet, bridge):
    stays = bridge.call("/fetch", JOB)
    eventually(lambda: inbox(fleet) and fleet.redis.info()["blocked_clients"])
    before = open_files(bridge)
    calls = [bridge.call("/fetch", JOB) for _ in range(20)]
    calls.append(bridge.call("/jobs", None, {"Content-Length": 10}))
    eventually(lambda: len(inbox(fleet)) == 21)
    for call in [*calls, stays]:
        call.socket.close()
    eventually(lambda: open_files(bridge) == before - 1)
    assert bridge.daemon.stop() == 0


def test_jobs_queues_every_line_in_order(fleet, bridge):
    lines = [json.dumps({**JOB, "id": n}) for n in range(4500)] + [JOB["url"]]
    got = bridge.post("/jobs", "\r\n".join(lines) + "\n\n")
    assert (got.status, got.json) == (202, {"queued": len(lines)})
    assert inbox(fleet) == lines


def test_a_chunked_body_may_come_in_any_pieces(fleet, bridge):
    call = bridge.call("/jobs", None, {"Transfer-Encoding": "chunked"})
    for byte in b"7\r\nhttp://\r\nc\r\n127.0.0.1:1/\r\n0\r\n\r\n":
        call.socket.sendall(bytes([byte]))
        bridge.post("/", "")  # has the bridge read that byte before the next
    assert call.answer().status == 202 and inbox(fleet) == [JOB["url"]]


def test_bad_input_is_named_and_nothing_is_queued(fleet, bridge):
    for path, body, part in [
        ("/fetch", '{"url": ', "not valid JSON"),
        ("/fetch", b'{"url": "\xff"}', "not valid JSON"),
        ("/fetch", "", "no job"),
        ("/fetch", {**JOB, "metod": "PUT"}, "metod"),
        ("/fetch", {**JOB, "reply_to": "trawl:reply:mine"}, "reply_to"),
        ("/jobs", "\n \n", "no job"),
        ("/jobs", f'{json.dumps(JOB)}\n\n{{"url": 5}}\n', 'line 3: "url"'),
    ]:
        got = bridge.post(path, body)
        assert got.fault == (400, "invalid_job") and part in got.json["error_detail"]
    assert bridge.post("/%ff", JOB).fault == (404, "not_found")
    got = bridge.post("/fetch", None, method="GET")
    assert (got.fault, got.headers["Allow"]) == ((405, "wrong_method"), "POST")
    assert not inbox(fleet)


def test_a_body_over_the_limit_is_refused_before_it_ends(fleet, bridge):
    for path, limit in [("/fetch", JOB_LIMIT), ("/jobs", LINES_LIMIT)]:
        chunked = bridge.call(path, None, {"Transfer-Encoding": "chunked"})
        chunked.socket.sendall(b"%x\r\n" % (2 * limit) + b" " * (limit + 1))
        announced = {"Content-Length": limit + 1}
        for got in [chunked.answer(), bridge.post(path, None, announced),
                    bridge.post(path, None, {**announced, "Expect": "100-continue"}),
                    bridge.post(path, b" " * (limit + 1))]:
            assert got.fault == (413, "too_large") and str(limit) in got.json["error_detail"]
    assert not inbox(fleet)


def test_unfinished_bodies_take_only_so_much_room(bridge):
    calls = [bridge.call("/jobs", b" " * (LINES_LIMIT - 1), {"Content-Length": LINES_LIMIT})
             for _ in range(33)]
    answered = readable([call.socket for call in calls], PATIENCE)
    refused = next(call for call in calls if call.socket in answered)
    assert refused.answer().fault == (503, "unavailable")
    for call in calls:
        call.socket.close()
    eventually(lambda: bridge.post("/jobs", JOB).status == 202)


def test_a_job_at_the_limit_is_fetched(fleet, bridge, serve):
    site = serve({"/": answer("x" * 3_000_000)})
    fleet.start_all()
    frame = f'{{"url":"{site.url()}","body":"%s"}}'
    body = "b" * (JOB_LIMIT - len(frame % ""))
    assert len(bridge.post("/fetch", frame % body).json["body"]) == 3_000_000
    assert site.got()[0].body == body.encode()


def test_a_web_page_cannot_submit_jobs_but_curl_can(fleet, bridge):
    rebound = f"rebound.example:{bridge.port}"
    for headers in [{"Origin": "https://page.example"}, {"Sec-Fetch-Site": "cross-site"},
                    {"Host": rebound, "Origin": f"http://{rebound}"}]:
        for path in ["/fetch", "/jobs"]:
            assert bridge.post(path, JOB, headers).fault == (403, "forbidden")
    preflight = bridge.post("/jobs", None, {"Origin": "https://page.example"}, method="OPTIONS")
    assert preflight.status == 403 and "Access-Control-Allow-Origin" not in preflight.headers
    assert not inbox(fleet)
    done = subprocess.run(["curl", "-sS", "--noproxy", "*", "-d", json.dumps(JOB),
                           f"{bridge.url}/jobs"], capture_output=True, check=True)
    assert json.loads(done.stdout) == {"queued": 1}


def test_a_token_is_demanded_and_never_logged(fleet):
    bridge = Bridge(fleet, env={**os.environ, "TRAWL_TOKEN": "s3cret"})
    for headers in [{}, {"Authorization": "Bearer s3cre"}]:
        got = bridge.post("/jobs", JOB, headers)
        assert (got.fault, got.headers["WWW-Authenticate"]) == ((401, "unauthorized"), "Bearer")
    assert not inbox(fleet)
    assert bridge.post("/jobs", JOB, {"Authorization": "Bearer s3cret"}).status == 202
    assert "s3cre" not in bridge.daemon.log()


def test_it_does_not_start_where_it_cannot_serve(fleet, bridge):
    for args, code, part in [(["--listen", "0.0.0.0:0"], 2, "--token"),
                             (["--listen", "8080"], 2, "--listen"),
                             (["--listen", "127.0.0.1:0", "--deadline", "0"], 2, "--deadline"),
                             (["--listen", f"127.0.0.1:{bridge.port}"], 1, "already in use")]:
        assert part in fleet.trawl("serve", *args, code=code).stderr


def test_sigterm_lets_waiting_callers_finish(fleet, bridge, serve):
    gate = Gate(page("Late"))
    site = serve({"/": gate})
    fleet.start_all()
    call = bridge.call("/fetch", site.url())
    eventually(site.got)
    bridge.daemon.send(signal.SIGTERM)
    eventually(lambda: not accepts("127.0.0.1", bridge.port))
    gate.open()
    assert call.answer().json["title"] == "Late"
    assert bridge.daemon.process.wait(PATIENCE) == 0


def test_it_answers_503_while_redis_is_away_and_then_recovers(fleet, bridge, serve):
    waiting = bridge.call("/fetch", JOB)
    eventually(lambda: inbox(fleet))
    fleet.server.kill()
    for got in [waiting.answer(), bridge.post("/fetch", JOB), bridge.post("/jobs", JOB)]:
        assert got.fault == (503, "unavailable") and "is away" in got.json["error_detail"]
    fleet.server.start()
    eventually(lambda: "Redis is back" in bridge.daemon.log())
    fleet.start_all()
    assert bridge.post("/fetch", serve({"/": page("Back")}).url()).json["title"] == "Back"


def test_a_nearly_full_redis_is_given_no_more_jobs(fleet, bridge):
    fleet.push(JOB)
    fleet.redis.setrange("ballast", 20_000_000, "x")  # SET would leave a buffer, freed later
    fleet.redis.config_set("maxmemory", int(fleet.redis.info()["used_memory"] * 1.1))
    got = bridge.post("/jobs", JOB)
    assert got.fault == (503, "unavailable") and "maxmemory" in got.json["error_detail"]
    assert len(inbox(fleet)) == 1


def test_it_serves_a_folder_while_its_crawl_runs(fleet, serve):
    gate = Gate(page())
    site = serve({"/": gate, "/asked": page("Asked")})
    crawl = fleet.spawn([BIN / "trawl", "crawl", "--dir", "crawl", "--delay", "0", site.url()])
    eventually(site.got)
    bridge = Bridge(fleet, place=["--dir", "crawl"])
    assert bridge.post("/fetch", site.url("/asked")).json["title"] == "Asked"
    gate.open()
    assert crawl.process.wait(PATIENCE) == 0
    done = trawl("serve", "--dir", "crawl", "--listen", "127.0.0.1:0", code=1)
    assert "not running" in done.stderr


def test_the_delay_server_waits_as_told_but_not_for_robots_txt(running):
    server = running(DelayServer("--delay", "1h"))
    assert Call(server.port, "/robots.txt", None, method="GET").answer().status == 404
    began = time.monotonic()
    assert Call(server.port, "/?delay=50ms", None, method="GET").answer().text == "ok\n"
    assert time.monotonic() - began >= 0.05
