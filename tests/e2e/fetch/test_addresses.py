"""Hosts with several addresses, and how names are looked up."""

import subprocess

import pytest

from fleet import BIN, json_lines, trawl
from servers import Certificate, Dns, Silence, Tunnel
from sites import free_port, page, tree

OTHERS = [f"127.0.0.{n}" for n in range(2, 9)]


def get(url, dns, *args, code=0):
    return json_lines(trawl("get", url, "--dns-server", dns.address, *args, code=code).stdout)[0]


@pytest.mark.slow
@pytest.mark.parametrize("silent, refusing", [(1, 0), (0, 3), (7, 0), (3, 3)])
def test_the_next_address_is_tried_when_one_is_silent_or_refuses(serve, running, silent, refusing):
    site = serve({"/": page("Here")})
    running(Silence(OTHERS[:silent], site.port))
    dns = running(Dns({"a.test": [*OTHERS[:silent + refusing], "127.0.0.1"]}))
    record = get(site.url(host="a.test"), dns, "--connect-timeout", "3s")
    assert record["title"] == "Here"
    assert [attempt["address"] for attempt in record["timeline"]] == ["127.0.0.1"]


def test_a_host_with_no_address_that_answers_fails_with_the_cause(running):
    port = free_port()
    running(Silence(OTHERS[:2], port))
    dns = running(Dns({"silent.test": OTHERS[:3], "closed.test": OTHERS[2:]}))
    closed = get(f"http://closed.test:{port}/", dns, code=1)
    assert closed["error"] == "connect" and "refused" in closed["error_detail"]
    silent = get(f"http://silent.test:{port}/", dns, "--connect-timeout", "1s", code=1)
    assert silent["error"] == "timeout" and "connect_timeout" in silent["error_detail"]


def test_the_connection_that_won_is_verified_and_kept_alive(crawl, serve, running, tmp_path):
    certificate = Certificate(tmp_path, "DNS:a.test")
    site = serve({"*": tree(20)}, tls=certificate.context())
    running(Silence(OTHERS[:1], site.port))
    dns = running(Dns({"*": [OTHERS[0], "127.0.0.1"]}))
    records = crawl(site.url("/p/0", "a.test"), "--dns-server", dns.address, "--ca-file",
                    certificate.path, "--host-connections", "1").records
    assert [record["status"] for record in records] == [200] * 20
    assert len({request.connection for request in site.requests}) == 1
    misnamed = get(site.url(host="b.test"), dns, "--ca-file", certificate.path, code=1)
    assert misnamed["error"] == "tls"


def test_an_address_that_the_guard_refuses_is_not_tried_when_the_others_fail(fleet, serve, running):
    site = serve({"/": page()})
    dns = running(Dns({"a.test": ["127.0.0.2", "127.0.0.1", "127.0.0.3"]}))
    fleet.config(retries=0)
    fleet.start("fetcher", "--dns-server", dns.address, "--allow-net", "127.0.0.2/31", guarded=True)
    fleet.start_all(fetchers=0)
    assert fleet.run(site.url(host="a.test"))[0]["error"] == "connect"
    assert site.requests == []


def test_a_proxy_may_have_several_addresses(serve, running):
    site, tunnel = serve({"/": page("Here")}), running(Tunnel())
    running(Silence(OTHERS[:1], tunnel.port))
    dns = running(Dns({"proxy.test": [*OTHERS[:3], "127.0.0.1"], "a.test": ["127.0.0.1"]}))
    record = get(site.url(host="a.test"), dns, "--proxy", f"socks5://proxy.test:{tunnel.port}")
    assert (record["title"], tunnel.asked) == ("Here", ["127.0.0.1"])


def test_many_addresses_of_one_family_do_not_crowd_out_the_other(serve, running):
    site = serve({"/": page("Here")})
    closed = [f"127.0.1.{n}" for n in range(1, 13)]
    dns = running(Dns({"four.test": [*(f"::ffff:{each}" for each in closed), "127.0.0.1"],
                       "six.test": [*closed, "::ffff:127.0.0.1"]}))
    assert [get(site.url(host=name), dns)["title"] for name in dns.names] == ["Here"] * 2


@pytest.mark.parametrize("name", ["typo.test", "typo"])
def test_a_search_domain_never_completes_a_name(serve, running, monkeypatch, name):
    site = serve({"/": page("Intranet")})
    dns = running(Dns({name: [], "*": ["127.0.0.1"]}))
    monkeypatch.setenv("LOCALDOMAIN", "corp.test")
    assert get(site.url(host=name), dns, code=1)["error"] == "dns"
    assert (dns.asked, site.requests) == ([name], [])


def test_a_name_in_the_hosts_file_needs_no_dns(serve, running, tmp_path):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("this machine does not allow a mount namespace")
    site, dns = serve({"/": page("Listed")}), running(Dns({}))
    (tmp_path / "hosts").write_text("127.0.0.1 listed\n")
    printed = subprocess.check_output(
        ["unshare", "--map-root-user", "--mount", "sh", "-c",
         'mount --bind hosts /etc/hosts && exec "$@"', "sh",
         BIN / "trawl", "get", site.url(host="listed"), "--dns-server", dns.address], text=True)
    assert (json_lines(printed)[0]["title"], dns.asked) == ("Listed", [])
