"""Any HTTP request as a job: what the server receives, when, and how often."""

import base64
import datetime
import email
import json
import socket
import time

import pytest

from fleet import by_url, eventually
from servers import Nginx
from sites import answer, free_port, hang_up, in_turn, listen, page, redirect, robots, stall


@pytest.fixture
def site(fleet, serve):
    fleet.start_all()
    return serve({"*": page(), "/robots.txt": None}, ["127.0.0.1", "127.0.0.2"])


def test_method_and_headers_arrive_in_order_with_repeats(fleet, site):
    headers = [["X-B", "1"], ["X-A", ""], ["X-B", "2"], ["User-Agent", "mine"]]
    fleet.ask({"url": site.url("/a"), "method": "PROPFIND", "headers": headers})
    fleet.ask({"url": site.url("/b"), "method": "head", "headers": {"Z": 1, "A": ["x", "y"]}})
    fleet.ask({"url": site.url("/c")})
    first, second, third = site.got()
    assert first.method == "PROPFIND" and [list(h) for h in first.headers[-4:]] == headers
    assert [name for name, _ in first.headers].count("User-Agent") == 1
    assert second.method == "HEAD" and second.headers[-3:] == [("Z", "1"), ("A", "x"), ("A", "y")]
    assert third.method == "GET" and [name for name, _ in third.headers] == [
        "Host", "User-Agent", "Accept", "Accept-Encoding"]


def test_each_kind_of_body_arrives_as_it_was_given(fleet, site):
    cases = [
        ({"body": "a\0é"}, "POST", None, "a\0é".encode()),
        ({"body_base64": "AP8=", "method": "PUT"}, "PUT", None, b"\0\xff"),
        ({"json": {"price": 19.99}}, "POST", "application/json", b'{"price":19.99}'),
        ({"json": [], "headers": {"Content-Type": "x/y"}}, "POST", "x/y", b"[]"),
        ({"form": {"q": "a b&é", "n": [1, 2]}}, "POST", "application/x-www-form-urlencoded",
         b"q=a+b%26%C3%A9&n=1&n=2"),
        ({"method": "POST"}, "POST", None, b""),
        ({"method": "GET", "body": "x" * 300_000}, "GET", None, b"x" * 300_000),
    ]
    for job, *expected in cases:
        assert fleet.ask({"url": site.url(), **job})["status"] == 200
        got = site.got()[-1]
        assert [got.method, got.header("Content-Type"), got.body] == expected
        assert got.header("Content-Length") == str(len(got.body)) and not got.header("Expect")


def parts_of(request):
    message = email.message_from_bytes(
        f"Content-Type: {request.header('Content-Type')}\r\n\r\n".encode() + request.body)
    return [(part.get_param("name", header="Content-Disposition"), part.get_filename(),
             part["Content-Type"], part.get_payload(decode=True)) for part in message.get_payload()]


def test_multipart_content_is_inline_and_names_no_file_of_the_fetchers(fleet, site):
    fleet.ask({"url": site.url(), "multipart": [
        {"name": "note", "content": "@/etc/passwd"},
        {"name": 'a"\r\nb', "filename": "/etc/passwd", "content_type": "image/png",
         "content_base64": "AP8="}]})
    fleet.ask({"url": site.url(), "multipart": {"n": 1, "f": {"filename": "f", "content": "x"}}})
    assert parts_of(site.got()[0]) == [("note", None, None, b"@/etc/passwd"),
                                       ("a%22%0D%0Ab", "/etc/passwd", "image/png", b"\0\xff")]
    assert parts_of(site.got()[1]) == [("n", None, None, b"1"),
                                       ("f", "f", "application/octet-stream", b"x")]


def test_the_http_version_can_be_chosen(fleet, site, running, tmp_path):
    for version in ("1.0", 1.1):
        fleet.ask({"url": site.url(), "http_version": version})
    assert [request.version for request in site.got()] == ["HTTP/1.0", "HTTP/1.1"]
    nginx = running(Nginx(tmp_path, tmp_path, ["127.0.0.3"], "http2"))
    fleet.config("--host", "127.0.0.3", "robots=ignore")
    for _ in range(2):
        reply = fleet.ask({"url": nginx.url("/none", "127.0.0.3"), "http_version": 2})
        assert reply["status"] == 404
    assert [line[4] for line in nginx.log()] == ["HTTP/2.0"] * 2


def test_higher_priorities_go_first_and_equals_in_order(fleet, site):
    fleet.config(host_connections=1)
    fleet.trawl("pause")
    priorities = [0, -1, 5, 0, 5, 100, -7, -1]
    fleet.push(*({"url": site.url(f"/{n}"), "priority": p} for n, p in enumerate(priorities)))
    eventually(lambda: fleet.count("waiting") == 8)
    fleet.trawl("resume")
    fleet.wait()
    assert site.targets() == [f"/{n}" for n in (5, 2, 4, 0, 3, 1, 7, 6)]


def test_a_job_waits_for_not_before_and_holds_up_no_other(fleet, site):
    at = time.time() + 1
    zone = datetime.timezone(datetime.timedelta(hours=2))
    fleet.push({"url": site.url("/never"), "not_before": "2099-01-01T00:00:00Z"},
               {"url": site.url("/soon"),
                "not_before": datetime.datetime.fromtimestamp(at, zone).isoformat()})
    assert eventually(site.got)[0].began >= at - 0.001
    assert site.targets() == ["/soon"]


@pytest.fixture
def deaf():
    """A port that accepts one connection and reads nothing, and lets no further one connect."""
    with listen("127.0.0.3", free_port()) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        listener.listen(0)
        yield f"http://127.0.0.3:{listener.getsockname()[1]}/"


@pytest.mark.slow
def test_each_timeout_is_reported_as_itself(fleet, site, deaf):
    site.pages["/stall"] = stall
    fleet.config(robots="ignore", retries=0)
    jobs = [{"url": deaf, "body": "x" * 900_000, "send_timeout": "500ms"},
            {"url": deaf, "connect_timeout": "300ms"},
            {"url": site.url("/stall"), "timeout": "1s", "send_timeout": "900ms"}]
    assert [(r["error"], r["error_detail"]) for r in map(fleet.ask, jobs)] == [
        ("timeout", "send_timeout of 500ms ran out"),
        ("timeout", "connect_timeout of 300ms ran out"),
        ("timeout", "timeout of 1s ran out")]


@pytest.mark.slow
@pytest.mark.parametrize("job, fault, error, requests", [
    ({"method": "POST"}, answer(status=503), "http_status", 1),
    ({"method": "POST"}, hang_up, "interrupted", 1),
    ({"method": "POST", "retries": 1}, answer(status=503), "http_status", 2),
    ({"method": "PUT"}, answer(status=500), "http_status", 4),
    ({"retries": 0}, answer(status=500), "http_status", 1),
], ids=["post", "post on a dead connection", "post with retries", "put", "no retries"])
def test_a_request_that_is_not_idempotent_is_sent_once(fleet, site, job, fault, error, requests):
    site.pages["/"] = fault
    assert fleet.ask({"url": site.url(), **job})["error"] == error
    assert len(site.got()) == requests


def test_a_post_that_was_never_sent_is_retried(fleet):
    fleet.config(robots="ignore", retries=2)
    fleet.start_all()
    reply = fleet.ask({"url": f"http://127.0.0.1:{free_port()}/", "method": "POST"})
    assert [attempt["error"] for attempt in reply["timeline"]] == ["connect"] * 3


def test_each_attempt_goes_to_the_next_of_hosts(fleet, site, serve):
    sick = serve({"/api": answer(status=500)}, ["127.0.0.4"])
    fleet.config(backoff="1h")
    hosts = [f"127.0.0.3:{free_port()}", f"127.0.0.4:{sick.port}", f"127.0.0.2:{site.port}"]
    reply = fleet.ask({"url": "http://group.test/api", "hosts": hosts})
    assert (reply["url"], reply["status"], reply["attempts"]) == ("http://group.test/api", 200, 3)
    assert [(a["target"], a["error"]) for a in reply["timeline"]] == list(
        zip(hosts, ["connect", "http_status", None]))


def test_each_of_hosts_is_asked_under_its_own_semaphore(fleet, site):
    fleet.trawl("pause", "127.0.0.2")
    site.pages["/api"] = in_turn(answer(status=500), page())
    fleet.push({"url": "http://group.test/api",
                "hosts": [f"{host}:{site.port}" for host in site.hosts]})
    eventually(lambda: site.got() and fleet.count("waiting") == 1)
    assert [request.host for request in site.got()] == ["127.0.0.1"]
    fleet.trawl("resume", "127.0.0.2")
    fleet.wait()
    assert [request.host for request in site.got()] == site.hosts


def test_each_host_sends_one_request_to_every_machine_of_a_group(fleet, site, tmp_path):
    (tmp_path / "group").write_text(
        "\ufeff# web\r\n" + "".join(f" {host}:{site.port}\r\n" for host in site.hosts))
    job = json.dumps({"url": "http://group.test/flush?all", "json": {"now": True}})
    assert "Queued 2 jobs" in fleet.trawl("push", job, "--each-host", "group").stdout
    fleet.wait()
    assert sorted((r.host, r.target, r.body) for r in site.got()) == [
        (host, "/flush?all", b'{"now":true}') for host in site.hosts]
    assert by_url(fleet.records()).keys() == {site.url("/flush?all", host) for host in site.hosts}


def test_redirects_change_the_method_as_browsers_do(fleet, site):
    cases = [("POST", 301, "GET"), ("POST", 302, "GET"), ("POST", 303, "GET"), ("PUT", 303, "GET"),
             ("PUT", 302, "PUT"), ("POST", 307, "POST"), ("POST", 308, "POST")]
    for method, status, expected in cases:
        site.pages["/from"] = redirect("/to", status)
        reply = fleet.ask({"url": site.url("/from"), "method": method, "body": "b",
                           "headers": {"Content-Type": "x/y"}})
        got = site.got()[-1]
        assert (reply["url"], reply["method"], got.method) == (site.url("/to"), expected, expected)
        assert (got.body, got.header("Content-Type")) == (
            (b"", None) if expected == "GET" else (b"b", "x/y"))


class TestAnswers:
    def test_a_reply_has_the_whole_answer_and_the_store_only_what_is_kept(self, fleet, site):
        site.pages["/"] = answer(b"caf\xe9", headers=[("A", "1"), ("A", "\xff")],
                                 type="text/plain; charset=latin1")
        reply = fleet.ask({"url": site.url(), "id": 5})
        assert (reply["id"], reply["body"], reply["body_base64"]) == (5, "café", None)
        assert reply["headers"][:2] == [["A", "1"], ["A", "\ufffd"]]
        assert "body" not in fleet.records()[0]

    def test_a_binary_body_is_base64(self, fleet, site):
        for body, kind in ((b"\x89PNG\r\n\x1a\n\0", "image/png"), (b"not \xff text", "text/plain")):
            site.pages["/"] = answer(body, type=kind)
            reply = fleet.ask({"url": site.url()})
            assert reply["body"] is None and base64.b64decode(reply["body_base64"]) == body

    def test_the_timeline_has_every_attempt_with_its_moments(self, fleet, site):
        site.pages["/"] = in_turn(lambda _: iter([b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"]),
                                  answer(status=500), page())
        fleet.config(keep="timeline", robots="ignore")
        first, second, third = fleet.run(site.url())[0]["timeline"]
        assert [(a["error"], a["status"], a["reused"]) for a in (first, second, third)] == [
            ("network", 200, False), ("http_status", 500, False), (None, 200, True)]
        assert (third["target"], third["address"]) == (f"127.0.0.1:{site.port}", "127.0.0.1")
        moments = [second[f"{name}_ms"]
                   for name in ("resolved", "connected", "written", "first_byte", "completed")]
        assert moments == sorted(moments)
        assert second["tls_ms"] is None and third["connected_ms"] is None

    def test_there_is_one_reply_whatever_happens_and_it_expires(self, fleet, site):
        site.pages.update({"/robots.txt": robots("User-agent: *\nDisallow: /x"),
                           "/bad": answer("why", 500), "/hop": redirect("/end"),
                           "/out": redirect("/logout"), "/mail": redirect("mailto:a@a.test")})
        fleet.config(exclude="logout", reply_ttl="10m")
        targets = ["/x", "/bad", "/hop", "/out", "/mail"]
        fleet.run(*({"url": site.url(t), "id": t, "reply_to": "trawl:reply:a"} for t in targets),
                  {"id": "junk", "reply_to": "trawl:reply:a", "url": site.url(), "retries": "many"})
        replies = fleet.results("trawl:reply:a")
        assert sorted((r["id"], r["status"], r["error"]) for r in replies) == [
            ("/bad", 500, "http_status"), ("/hop", 200, None), ("/mail", 302, None),
            ("/out", 302, None), ("/x", None, "robots"), ("junk", None, "invalid_job")]
        assert 0 < fleet.redis.ttl("trawl:reply:a") <= 600

    def test_the_last_hop_replies_when_its_target_cannot_be_admitted(self, fleet, site):
        site.pages["/hop"] = redirect("/end")
        fleet.config(max_pages=1)
        assert fleet.ask({"url": site.url("/hop")})["location"] == site.url("/end")
