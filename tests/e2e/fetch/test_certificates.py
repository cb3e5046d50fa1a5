"""Servers that omit their intermediate certificates."""

import pytest

from fleet import json_lines, trawl
from servers import Issued
from sites import answer, in_turn, page, redirect, stall

HOSTS = [f"127.0.0.{n}" for n in range(1, 6)]


class Authority:
    """A root, and a site that has the certificates which were issued below it."""

    def __init__(self, folder, serve):
        self.folder, self.serve = folder, serve
        self.root = Issued(folder, "root")
        self.site = serve(hosts=["127.0.0.9"])

    def site_below(self, intermediates=1, root=None, names=HOSTS):
        """Returns a site that sends only its own certificate. /0 is the root's, /1 the next."""
        self.chain = [root or self.root]
        for n in range(intermediates):
            self.chain.append(Issued(self.folder, f"ca{n}", self.chain[-1], self.site.url(f"/{n}")))
        self.site.pages.update({f"/{n}": answer(each.der()) for n, each in enumerate(self.chain)})
        own = Issued(self.folder, "own", self.chain[-1], self.site.url(f"/{intermediates}"),
                     ",".join(f"IP:{name}" for name in names))
        return self.serve({"*": page("Safe")}, HOSTS, own.context())

    def get(self, url, *args, allowed="127.0.0.9/32"):
        done = trawl("get", url, "--ca-file", self.root.path, "--allow-net", allowed, *args,
                     code=None)
        assert "Sanitizer" not in done.stderr, done.stderr
        return json_lines(done.stdout)[0]


@pytest.fixture
def authority(tmp_path, serve):
    return Authority(tmp_path, serve)


def test_a_missing_issuer_is_fetched_once_for_all_hosts_and_costs_no_attempt(fleet, authority):
    site = authority.site_below()
    fleet.config(retries=0)
    fleet.start_all(fetcher_args=["--ca-file", authority.root.path])
    fleet.run(*(site.url(host=host) for host in HOSTS[1:]))
    records = fleet.run({"url": site.url(), "method": "POST"})
    assert [(record["title"], record["attempts"]) for record in records] == [("Safe", 1)] * 5
    assert (authority.site.targets(), len(site.got())) == (["/1"], 5)


@pytest.mark.parametrize("form", ["pem", "pkcs7", "redirect"])
def test_an_issuer_may_come_in_any_usual_form(authority, form):
    site, pages = authority.site_below(), authority.site.pages
    pages["/moved"] = pages["/1"]
    pages["/1"] = {"pem": answer(authority.chain[1].path.read_text()),
                   "pkcs7": answer(authority.chain[1].pkcs7()),
                   "redirect": redirect("/moved")}[form]
    assert authority.get(site.url())["title"] == "Safe"


@pytest.mark.parametrize("missing, error", [(3, None), (4, "tls")])
def test_at_most_three_issuers_are_fetched(authority, missing, error):
    assert authority.get(authority.site_below(missing).url())["error"] == error
    assert len(authority.site.requests) == 3


@pytest.mark.parametrize("intermediates", [0, 1])
def test_a_fetched_certificate_is_never_trusted_itself(authority, tmp_path, intermediates):
    site = authority.site_below(intermediates, Issued(tmp_path, "stranger"))
    assert authority.get(site.url())["error"] == "tls"
    assert (authority.site.targets()[-1], site.requests) == ("/0", [])


def test_the_name_and_the_signature_are_still_checked(authority, tmp_path):
    site = authority.site_below(names=HOSTS[:1])
    assert authority.get(site.url(host=HOSTS[1]))["error"] == "tls"
    authority.site.pages["/1"] = answer(Issued(tmp_path, "ca0", authority.root).der())
    assert authority.get(site.url())["error"] == "tls"
    assert (authority.site.targets(), site.requests) == (["/1", "/1"], [])


def test_an_issuer_is_fetched_under_the_address_guard(authority, serve):
    site, inner = authority.site_below(), serve(hosts=["127.0.0.10"])
    record = authority.get(site.url(), allowed="127.0.0.1/32")
    assert record["error"] == "tls" and "private address" in record["error_detail"]
    assert authority.site.requests == []
    authority.site.pages["/1"] = redirect(inner.url())
    assert "private address" in authority.get(site.url())["error_detail"]
    assert inner.requests == []


def test_the_request_for_an_issuer_carries_nothing_of_the_jobs(authority):
    site = authority.site_below()
    authority.get(site.url(), "-H", "Authorization: Bearer secret", "-H", "Cookie: a=secret")
    assert site.got()[0].header("Authorization") == "Bearer secret"
    assert {name for name, _ in authority.site.requests[0].headers} == {
        "Host", "Accept", "User-Agent"}


@pytest.mark.slow
@pytest.mark.parametrize("reply, cause", [
    (answer(status=404), "answered 404"), (page(), "not a certificate"), (redirect("/1"), "302"),
    (answer(bytes(100000)), "limit of 64KB"), (stall, "issuer was fetched")],
    ids=["404", "page", "loop", "large", "stall"])
def test_an_issuer_that_cannot_be_had_fails_the_job_with_the_cause(authority, reply, cause):
    site = authority.site_below()
    authority.site.pages["/1"] = reply
    assert cause in authority.get(site.url(), "--connect-timeout", "2s")["error_detail"]


def test_a_passing_failure_to_fetch_an_issuer_is_retried(crawl, authority):
    site, pages = authority.site_below(), authority.site.pages
    pages["/1"] = in_turn(answer(status=503), pages["/1"])
    done = crawl(site.url(), "--ca-file", authority.root.path, "--allow-net", "127.0.0.9/32")
    assert done.records[0]["title"] == "Safe"
