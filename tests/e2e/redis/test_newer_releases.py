"""Valkey as the server and hiredis 1.x as the library, both from conda-forge.

`tests/run --valkey` runs every test on Valkey.
"""

import os
import shutil
import subprocess

import pytest

from fleet import BUILD, ROOT, Fleet, Redis, json_lines
from sites import tree
from topologies import Cluster
from scenarios.web import Web

pytestmark = pytest.mark.slow


def conda_package(name):
    prefix = BUILD / "conda" / name
    if not (prefix / "conda-meta" / "history").exists():
        if not shutil.which("micromamba"):
            pytest.skip(f"{name} comes from conda-forge, and micromamba is not installed")
        made = subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
                               "--override-channels", "--channel", "conda-forge", name],
                              capture_output=True, text=True)
        if made.returncode:
            shutil.rmtree(prefix, ignore_errors=True)
            pytest.skip(f"conda-forge did not supply {name}: {made.stderr[-200:]}")
    return prefix


def test_a_crawl_runs_on_valkey_alone_and_as_a_cluster(tmp_path, running, monkeypatch):
    monkeypatch.setenv("PATH", f"{conda_package('valkey-server')}/bin:{os.environ['PATH']}")
    for kind in (Redis, Cluster):
        (tmp_path / kind.__name__).mkdir()
        fleet = Fleet(tmp_path / kind.__name__, server=kind(tmp_path / kind.__name__))
        try:
            node = fleet.server if kind is Redis else fleet.server.nodes[0]
            assert node.client.info()["server_name"] == "valkey"
            web = running(Web(hosts=30))
            web.begin(fleet)
            assert web.check(fleet) == 0
        finally:
            fleet.close()


def test_it_builds_and_crawls_against_hiredis_1(tmp_path, serve):
    prefix, build = conda_package("libhiredis"), BUILD / "hiredis-1"
    # Only hiredis is to come from there, so it is set apart from the OpenSSL beside it.
    own = build / "prefix"
    (own / "lib" / "pkgconfig").mkdir(parents=True, exist_ok=True)
    for library in prefix.glob("lib/libhiredis.so*"):
        shutil.copy2(library, own / "lib")
    (own / "lib" / "pkgconfig" / "hiredis.pc").write_text(
        f"Name: hiredis\nDescription: hiredis\nVersion: 1\nLibs: -L{own}/lib -lhiredis\n"
        f"Cflags: -I{prefix}/include/hiredis\n")
    subprocess.run(["cmake", "-S", ROOT, "-B", build, "-G", "Ninja", "-DTRAWL_STRICT=ON",
                    "-DCMAKE_BUILD_TYPE=None"], check=True, stdout=subprocess.DEVNULL,
                   env={**os.environ, "PKG_CONFIG_PATH": str(own / "lib" / "pkgconfig")})
    subprocess.run(["cmake", "--build", build], check=True, stdout=subprocess.DEVNULL)
    linked = subprocess.check_output(["ldd", build / "bin" / "trawl-fetcher"], text=True)
    assert f"{own}/lib/libhiredis.so.1" in linked
    site = serve({"*": tree(50)})
    crawled = subprocess.run([build / "bin" / "trawl", "crawl", site.url("/p/0"), "--delay", "0",
                              "-o", "-"], check=True, capture_output=True, text=True, timeout=60)
    assert [record["status"] for record in json_lines(crawled.stdout)] == [200] * 50
