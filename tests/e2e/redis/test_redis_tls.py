"""rediss://, to one Redis, a cluster and sentinels."""

import os

import pytest

from fleet import Fleet, Redis, trawl
from servers import Certificate
from sites import answer
from topologies import Cluster, Sentinels
from scenarios.web import Web


def files(certificate):
    return f"?ca-file={certificate.path}&cert-file={certificate.path}&key-file={certificate.key}"


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Redis, Cluster, Sentinels])
def test_a_crawl_runs_over_tls_with_a_password(tmp_path, running, kind):
    certificate = Certificate(tmp_path)
    fleet = Fleet(tmp_path, server=kind(tmp_path, certificate=certificate, password="s3cret"))
    try:
        fleet.url = fleet.url.replace("//", "//:s3cret@") + files(certificate)
        web = running(Web(hosts=20))
        web.begin(fleet)
        assert web.check(fleet) == 0
        body = os.urandom(4_000_000).hex()
        web.site.pages["/large"] = answer(body, type="text/plain")
        assert fleet.ask({"url": web.site.url("/large")})["body"] == body
    finally:
        fleet.close()


def test_a_certificate_must_be_trusted_and_for_the_host(tmp_path):
    (tmp_path / "other").mkdir()
    certificate, other = Certificate(tmp_path), Certificate(tmp_path / "other")
    server = Redis(tmp_path, certificate=certificate)
    own = f"cert-file={certificate.path}&key-file={certificate.key}"

    def refusal(url, code=1):
        return trawl("status", "--redis", url, code=code).stderr

    try:
        trawl("status", "--redis", f"{server.url}?{own}",
              env={**os.environ, "SSL_CERT_FILE": str(certificate.path)})
        assert "cannot be verified" in refusal(f"{server.url}?{own}")
        assert "cannot be verified" in refusal(f"{server.url}?{own}&ca-file={other.path}")
        assert "is not for localhost" in refusal(
            server.url.replace("127.0.0.1", "localhost") + files(certificate))
        assert "cannot use Redis" in refusal(f"{server.url}?ca-file={certificate.path}")
        assert "cannot use Redis" in refusal(server.url.replace("rediss", "redis"))
        assert "missing.pem: No such file" in refusal(f"{server.url}?ca-file=missing.pem", code=2)
    finally:
        server.kill()
