"""`trawl get`: one request, with no Redis."""

import json
from pathlib import Path

from fleet import trawl
from servers import Certificate
from sites import answer, free_port, page, redirect


def get(*args, code=0):
    return json.loads(trawl("get", *args, code=code, env={}).stdout)


def test_it_makes_one_request_and_prints_its_record(serve, tmp_path):
    certificate = Certificate(tmp_path)
    site = serve({"/": page("Home")}, tls=certificate.context())
    record = get(site.url(), "--ca-file", certificate.path)
    assert (record["title"], record["body"]) == ("Home", "<title>Home</title>")
    (attempt,) = record["timeline"]
    assert attempt["connected_ms"] <= attempt["tls_ms"] <= attempt["written_ms"]
    assert [request.target for request in site.requests] == ["/"]
    assert "body" not in get(site.url(), "--ca-file", certificate.path, "--keep", "links")


def test_it_takes_curls_flags(serve):
    site = serve({"/": page()})
    Path("logo.png").write_bytes(b"\0\xff")
    get(site.url(), "-XPUT", "-H", "A: 1", "-H", "A: 2", "-d", "x=1", "-d", "@logo.png")
    get(site.url(), "-F", "note=hi", "-F", "file=@logo.png;type=image/png")
    put, upload = site.got()
    assert (put.method, put.body) == ("PUT", b"x=1&\0\xff")
    assert put.headers[4:7] == [("A", "1"), ("A", "2"),
                                ("Content-Type", "application/x-www-form-urlencoded")]
    assert upload.method == "POST" and b'name="note"\r\n\r\nhi\r\n' in upload.body
    assert b'filename="logo.png"\r\nContent-Type: image/png\r\n\r\n\0\xff\r\n' in upload.body


def test_it_follows_redirects_only_when_asked_and_carries_their_cookies(serve):
    site = serve({"/": redirect("/end", **{"Set-Cookie": "s=1"}), "/end": page("End")})
    assert get(site.url())["location"] == site.url("/end")
    assert get(site.url(), "-L")["title"] == "End"
    assert site.got("/end")[0].header("Cookie") == "s=1"


def test_a_failure_is_a_record_and_exit_1(serve):
    assert get(f"http://127.0.0.1:{free_port()}/", code=1)["error"] == "connect"
    assert get(serve({"/": answer("why", 503)}).url(), code=1)["body"] == "why"
    assert get(serve().url())["status"] == 404
