"""Servers whose HTTP/2 is broken, and servers that refuse streams."""

import json
from collections import Counter

import pytest
from h2.errors import ErrorCodes

from fleet import json_lines, trawl
from http2_site import CLOSE, Http2Site, go_away, reset, respond
from servers import Certificate, Nginx
from sites import gaps, in_turn, page, tree

FAULTS = {
    "upgrade": respond(("upgrade", "h2,h2c")),
    "keep-alive": respond(("connection", "keep-alive")),
    "length": respond(("content-length", "999")),
    "reset": reset(ErrorCodes.HTTP_1_1_REQUIRED),
    "goaway": go_away(ErrorCodes.HTTP_1_1_REQUIRED) + [CLOSE],
}
REFUSALS = {
    "reset": reset(ErrorCodes.REFUSED_STREAM),
    "reset-and-close": reset(ErrorCodes.REFUSED_STREAM) + [CLOSE],
    "goaway": go_away(),
    "goaway-and-close": go_away() + [CLOSE],
}
NO_PROOF = {
    "close": [CLOSE],
    "reset": reset(ErrorCodes.INTERNAL_ERROR),
    "reset-and-close": reset(ErrorCodes.INTERNAL_ERROR) + [CLOSE],
    "reset-and-goaway": reset(ErrorCodes.CANCEL) + go_away(covers_request=True) + [CLOSE],
    "goaway-after-it": go_away(covers_request=True) + [CLOSE],
    "bad-header": FAULTS["upgrade"],
    "wants-1.1": FAULTS["reset"],
}


@pytest.fixture
def certificate(tmp_path):
    return Certificate(tmp_path)


@pytest.fixture
def scripted(running, certificate):
    return lambda *args: running(Http2Site(certificate, *args))


@pytest.fixture
def started(fleet, certificate):
    fleet.config(retries=0)
    fleet.start_all(fetcher_args=["--ca-file", certificate.path])
    return fleet


def after_robots_txt(*turns):
    script = in_turn(*turns)
    return lambda request: respond() if request.target == "/robots.txt" else script(request)


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS)
def test_an_origin_whose_http_2_fails_is_crawled_in_http_1_1(crawl, scripted, certificate, fault):
    site = scripted(lambda request: FAULTS[fault], {"*": tree(10)})
    records = crawl(site.url("/p/0"), "--ca-file", certificate.path, "--retries", "0").records
    assert [(record["status"], record["attempts"]) for record in records] == [(200, 1)] * 10
    assert {request.target for request in site.requests if request.version == "HTTP/2"} == {
        "/robots.txt"}


@pytest.mark.parametrize("fault", FAULTS)
def test_get_falls_back_to_http_1_1_too(scripted, certificate, fault):
    site = scripted(lambda request: FAULTS[fault], {"/": page("One")})
    (record,) = json_lines(trawl("get", site.url(), "--ca-file", certificate.path).stdout)
    assert (record["title"], record["attempts"], record["error"]) == ("One", 1, None)


@pytest.mark.slow
def test_the_request_that_falls_back_keeps_the_delay_and_other_origins_keep_http_2(
        started, scripted):
    broken = scripted(after_robots_txt(FAULTS["reset"]), {"/": page("One")})
    sound = scripted(after_robots_txt(respond()))
    started.config(delay="500ms")
    started.run(broken.url())
    assert [record["title"] for record in started.run(sound.url())] == ["One", "Two"]
    assert [request.version for request in broken.got("/")] == ["HTTP/2", "HTTP/1.1"]
    assert gaps(broken.got("/"))[0] > 0.25


def test_a_job_that_asks_for_http_2_does_not_fall_back(scripted, certificate):
    site = scripted(lambda request: FAULTS["reset"], {"/": page()})
    job = json.dumps({"url": site.url(), "http_version": "2"})
    (record,) = json_lines(trawl("get", job, "--ca-file", certificate.path, code=1).stdout)
    assert record["error"] == "protocol" and "requires HTTP/1.1" in record["error_detail"]
    assert [request.version for request in site.requests] == ["HTTP/2"]


@pytest.mark.parametrize("refusal", REFUSALS)
def test_a_post_that_was_refused_is_sent_again_at_no_cost(started, scripted, refusal):
    site = scripted(after_robots_txt(REFUSALS[refusal], REFUSALS[refusal], respond()))
    record = started.ask({"url": site.url(), "method": "POST", "body": "order"})
    assert (record["title"], record["attempts"]) == ("Two", 1)
    assert [request.body for request in site.got("/")] == [b"order"] * 3


@pytest.mark.slow
@pytest.mark.parametrize("ending", NO_PROOF)
def test_a_post_that_may_have_been_processed_is_not_sent_again(started, scripted, ending):
    site = scripted(after_robots_txt(NO_PROOF[ending], respond()))
    record = started.ask({"url": site.url(), "method": "POST", "body": "order"})
    assert (record["error"], len(site.got("/"))) == ("interrupted", 1)


def test_a_server_that_refuses_every_stream_is_given_up_on(started, scripted):
    site = scripted(after_robots_txt(REFUSALS["reset"]))
    record = started.ask({"url": site.url(), "method": "POST", "http_version": "2"})
    assert record["error"] == "network" and "refused" in record["error_detail"]
    assert len(site.got("/")) == 16


@pytest.mark.slow
@pytest.mark.parametrize("method, body", [("POST", "order"), ("POST", ""), ("GET", "")])
def test_no_request_is_lost_or_doubled_when_nginx_ends_its_connections(
        started, running, certificate, tmp_path, method, body):
    nginx = running(Nginx(tmp_path, tmp_path, flags="ssl http2", extra=certificate.for_nginx()
                          + "keepalive_requests 50; location / { return 200 done; }"))
    started.config(host_connections=8)
    targets = [f"/{n}" for n in range(1000)]
    job = {"method": method, **({"body": body} if body else {})}
    records = started.run(*({"url": nginx.url(to), **job} for to in targets))
    assert Counter((r["status"], r["error_detail"], r["attempts"]) for r in records) == {
        (200, None, 1): 1000}
    assert sorted(line[1] for line in nginx.log()) == sorted([*targets, "/robots.txt"])
    assert {line[4] for line in nginx.log()} == {"HTTP/2.0"}
