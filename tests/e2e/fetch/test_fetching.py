"""HTTP as servers speak it, DNS, TLS, the address guard, and retries."""

import gzip

import pytest

from fleet import by_url, json_lines, trawl
from servers import Certificate, Dns, Nginx
from sites import answer, free_port, gaps, hang_up, in_turn, page, redirect, stall

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def test_bodies_may_be_chunked_or_ended_by_the_close(crawl, serve):
    site = serve({
        "/chunked": HEAD + b"Transfer-Encoding: chunked\r\n\r\n"
        b"8\r\n<title>A\r\n9\r\nB</title>\r\n0\r\nTrailer: x\r\n\r\n",
        "/closed": lambda _: iter([HEAD + b"\r\n<title>A", b"B</title>"]),
        "/hinted": b"HTTP/1.1 103 Early Hints\r\nContent-Type: x/y\r\n\r\n" + page("AB"),
    })
    records = crawl(*map(site.url, site.pages)).records
    assert [(r["status"], r["title"], r["bytes"]) for r in records] == [(200, "AB", 17)] * 3


def test_a_page_that_is_not_html_gets_its_record_and_no_scan(crawl, serve):
    site = serve({"/": answer(b"%PDF-1.4 <title>x</title><a href=/no>", type="application/pdf")})
    (record,) = crawl(site.url()).records
    assert (record["content_type"], record["title"], record["bytes"]) == (
        "application/pdf", None, 37)


def test_a_body_is_cut_at_max_body_before_and_after_decompression(crawl, serve):
    body = b"<title>T</title>" + b"x" * 5000
    site = serve({"/plain": answer(body), "/exact": answer(body[:1024]),
                  "/packed": answer(gzip.compress(body), headers={"Content-Encoding": "gzip"})})
    records = by_url(crawl(*map(site.url, site.pages), "--max-body", "1KB").records)
    assert {url.rpartition("/")[2]: (r["bytes"], r["truncated"], r["title"])
            for url, r in records.items()} == {
        "plain": (1024, True, "T"), "packed": (1024, True, "T"), "exact": (1024, False, "T")}


def test_tls_is_verified_and_http_2_used(crawl, running, tmp_path):
    certificate = Certificate(tmp_path)
    (tmp_path / "index.html").write_text("<title>Safe</title>")
    nginx = running(Nginx(tmp_path, tmp_path, ("127.0.0.1", "127.0.0.2"), "ssl http2",
                          certificate.for_nginx()))
    assert crawl(nginx.url(), code=1).records[0]["error"] == "tls"
    schemeless, misnamed = f"127.0.0.1:{nginx.port}", nginx.url(host="127.0.0.2")
    records = by_url(crawl(schemeless, misnamed, "--fresh", "--ca-file", certificate.path,
                           code=4).records)
    assert records[nginx.url()]["title"] == "Safe" and records[misnamed]["error"] == "tls"
    assert {(line[3], line[4]) for line in nginx.log()} == {(nginx.log()[0][3], "HTTP/2.0")}


@pytest.mark.slow
def test_names_are_resolved_once_and_a_silent_lookup_holds_up_no_other(fleet, serve, running):
    dns = running(Dns({"a.test": ["127.0.0.9", "127.0.0.1"], "silent.test": None}))
    site = serve({"/": page("", "/1", "/2", "/3")})
    fleet.config(connect_timeout="2s", retries=0)
    fleet.start_all(fetcher_args=["--dns-server", dns.address])
    records = fleet.run(*(site.url(host=name) for name in ("silent.test", "none.test", "a.test")))
    assert records[-1]["url"] == site.url(host="silent.test")
    assert sorted(r["error"] or "" for r in records) == ["", "", "", "", "dns", "dns"]
    assert dns.asked.count("a.test") == 1
    assert site.got("/1")[0].header("Host") == f"a.test:{site.port}"


def test_loopback_is_refused_by_number_and_by_name_unless_it_is_allowed(fleet, serve, running):
    dns = running(Dns({"inside.test": ["127.0.0.1"]}))
    site = serve({"/": page()})
    fleet.start("fetcher", "--dns-server", dns.address, guarded=True)
    fleet.start_all(fetchers=0)
    hosts = ["127.0.0.1", "inside.test", "localhost", "[::ffff:127.0.0.1]", "[::1]"]
    records = fleet.run(*(site.url(host=host) for host in hosts))
    assert [(r["outcome"], r["error"]) for r in records] == [("refused", "address")] * 5
    assert site.requests == [] and fleet.dead() == []


def test_a_seed_opens_the_guard_for_its_own_host_only(crawl, serve):
    site = serve(hosts=["127.0.0.1", "127.0.0.2"])
    site.pages.update({"/": redirect(site.url("/inner", "127.0.0.2"))})
    assert crawl(site.url()).records[1]["error"] == "address"
    assert {request.host for request in site.requests} == {"127.0.0.1"}
    assert crawl(site.url(), "--fresh", "--allow-net", "127.0.0.2/32").records[1]["status"] == 404


def cut_short(request):
    return iter([HEAD + b"Content-Length: 100\r\n\r\nshort"])


@pytest.mark.slow
@pytest.mark.parametrize("fault", [answer(status=408), answer(status=429), answer(status=500),
                                   answer(status=503), cut_short, stall],
                         ids=["408", "429", "500", "503", "cut", "stall"])
def test_a_passing_failure_is_retried(crawl, serve, fault):
    site = serve({"/": in_turn(fault, page("Fine"))})
    (record,) = crawl(site.url(), "--timeout", "1s").records
    assert (record["outcome"], record["title"], record["attempts"]) == ("fetched", "Fine", 2)


def test_waits_double_and_then_the_job_is_dead(fleet, serve):
    site = serve({"/": answer(status=500), "/missing": answer(status=404)})
    fleet.config(backoff="100ms")
    fleet.start_all()
    job = {"url": site.url(), "id": 7}
    missing, failed = fleet.run(site.url("/missing"), job)
    assert (missing["outcome"], missing["attempts"]) == ("fetched", 1)
    assert (failed["outcome"], failed["status"], failed["error"], failed["attempts"]) == (
        "failed", 500, "http_status", 4)
    assert [gap >= least for gap, least in zip(gaps(site.got("/")), (.1, .2, .4))] == [True] * 3
    assert [(entry["job"], entry["error"]) for entry in fleet.dead()] == [(job, "http_status")]


def test_a_kept_alive_connection_that_dies_costs_no_attempt(crawl, serve):
    site = serve({"/": in_turn(hang_up, page("Fine"))})
    (record,) = crawl(site.url(), "--retries", "0").records
    assert (record["title"], record["attempts"]) == ("Fine", 1)
    assert len(site.got("/")) == 2


def test_the_environments_proxy_is_not_used(crawl, serve, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    assert crawl(serve({"/": page("Direct")}).url()).records[0]["title"] == "Direct"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_proxy_that_wants_a_login_fails_as_proxy(serve, scheme):
    proxy = serve({"*": answer("Log in", 407, {"Proxy-Authenticate": 'Basic realm="p"'})})
    done = trawl("get", f"{scheme}://127.0.0.1:{free_port()}/",
                 "--proxy", f"http://me:hunter2@127.0.0.1:{proxy.port}", code=1)
    (record,) = json_lines(done.stdout)
    assert (record["outcome"], record["error"]) == ("failed", "proxy")
    assert "407" in record["error_detail"] and "hunter2" not in done.stdout + done.stderr


def test_a_407_from_the_site_itself_is_its_answer(crawl, serve):
    (record,) = crawl(serve({"/": answer(status=407)}).url(), code=None).records
    assert (record["outcome"], record["status"]) == ("fetched", 407)


@pytest.mark.parametrize("headers", [{"X-Long": "x" * 120000},
                                     {f"X-{n}": "x" * 1000 for n in range(400)}],
                         ids=["one", "many"])
def test_headers_that_are_too_large_fail_as_protocol_at_once(crawl, serve, headers):
    site = serve({"/": answer(headers=headers)})
    (record,) = crawl(site.url(), code=1).records
    assert (record["error"], len(site.got("/"))) == ("protocol", 1)
    assert "the limit of" in record["error_detail"]
