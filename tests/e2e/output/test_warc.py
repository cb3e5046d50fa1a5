"""Archives, checked by the tests' own reading and by an independent reader."""

import base64
import gzip
import hashlib
import json
import random
import subprocess
import zlib
from pathlib import Path

import pytest

from fleet import BUILD, eventually, json_lines
from packing import chunked, packed
from scenarios.manual import MANUAL
from servers import Certificate, Nginx
from sites import Gate, answer, in_turn, page, redirect, tree

WARCIO = BUILD / "node/node_modules/.bin/warcio"


def digest(data):
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


def read_head(data):
    head, _, rest = data.partition(b"\r\n\r\n")
    first, *lines = head.decode().split("\r\n")
    return first, dict(line.split(": ", 1) for line in lines), rest


def read_record(data):
    version, record, rest = read_head(data)
    block = rest[:int(record["Content-Length"])]
    assert (version, rest[len(block):]) == ("WARC/1.1", b"\r\n\r\n")
    assert record["WARC-Block-Digest"] == digest(block)
    if record["WARC-Type"] == "response":
        _, headers, record["payload"] = read_head(block)
        headers = {name.lower(): value for name, value in headers.items()}
        assert record["WARC-Payload-Digest"] == digest(record["payload"])
        assert int(headers["content-length"]) == len(record["payload"])
        assert "transfer-encoding" not in headers
    return record


def members(path):
    rest, offset = path.read_bytes(), 0
    while rest:
        inflater = zlib.decompressobj(31)
        record = read_record(inflater.decompress(rest))
        assert inflater.eof
        length = len(rest) - len(inflater.unused_data)
        yield {**record, "place": (offset, length)}
        rest, offset = inflater.unused_data, offset + length


def responses():
    """Those of all files in ./warc, once each file's shape and index are checked."""
    found = []
    for path in sorted(Path("warc").glob("*.warc.gz")):
        info, *rest = members(path)
        assert [r["WARC-Type"] for r in [info, *rest]] == (
            ["warcinfo"] + ["request", "response"] * (len(rest) // 2))
        lines = Path(str(path).replace(".warc.gz", ".cdxj")).read_text().splitlines()
        index = [json.loads(line.split(" ", 2)[2]) for line in lines]
        assert lines == sorted(lines)
        assert {(int(e["offset"]), int(e["length"])): e["url"] for e in index} == {
            r["place"]: r["WARC-Target-URI"] for r in rest[1::2]}
        found += rest[1::2]
    return found


def awkward_pages():
    return {"/one": chunked(b"hello"), "/two": chunked(b"he", b"llo"),
            "/packed": packed("gzip", b"hello"), "/empty": answer(), "/moved": redirect("/one"),
            "/long": answer("x" * 5000, headers={"Set-Cookie": "s=SECRET"})}


def test_payloads_are_as_sent_without_framing_or_credentials(crawl, serve):
    site = serve(awkward_pages())
    crawl(*map(site.url, site.pages), "--warc", "warc", "--max-body", "1000B", "--bearer-token",
          "SECRET", "--header", "X-Api-Key: SECRET", "--header", "Cookie: c=SECRET")
    found = {r["WARC-Target-URI"].rpartition("/")[2]: r for r in responses()}
    assert len(found) == len(responses()) == len(site.got()) == 6
    assert found["one"]["payload"] == found["two"]["payload"] == b"hello"
    assert gzip.decompress(found["packed"]["payload"]) == b"hello"
    assert (found["long"]["WARC-Truncated"], len(found["long"]["payload"])) == ("length", 1000)
    assert site.got()[0].header("X-Api-Key") == "SECRET"
    assert all(b"SECRET" not in gzip.decompress(p.read_bytes()) for p in Path("warc").glob("*.gz"))


def test_a_saved_file_is_archived_as_one_whole_answer(crawl, serve):
    noise, text = random.Random(1).randbytes(700_000), b"line\n" * 200_000
    whole = answer(noise, headers={"ETag": '"1"'}, type="application/zip")
    rest = answer(noise[-300_000:], 206, {"Content-Range": "bytes 400000-699999/700000"})
    site = serve({"/noise.bin": in_turn(iter([whole[:-300_000]]), rest), "/page": page("Page"),
                  "/text.bin": packed("gzip", text), "/empty.bin": answer()})
    crawl(*map(site.url, site.pages), "--warc", "warc", "--download", "bin", "--max-body", "1KB")
    assert sorted(r["payload"] for r in responses()) == sorted(
        [noise, text, b"", b"<title>Page</title>"])
    (archive,) = Path("warc").glob("*.gz")
    unpacked = gzip.decompress(archive.read_bytes())
    assert archive.stat().st_size < 800_000 and unpacked.count(b"HTTP/1.1 200 OK") == 4
    assert b"Range:" not in unpacked and b"\nContent-Encoding" not in unpacked


def test_a_request_whose_body_is_left_out_is_marked_as_truncated(crawl, serve):
    site = serve({"/see": redirect("/seen", 303), "/again": redirect("/resent", 307), "*": page()})
    jobs = {"/form": {"form": {"password": "SECRET"}}, "/json": {"json": ["SECRET"]},
            "/put": {"method": "PUT", "body": "SECRET"}, "/see": {"body": "SECRET"},
            "/again": {"body": "SECRET"}, "/empty": {"method": "POST"}, "/get": {}}
    crawl("-i", "-", "--warc", "warc", input="".join(
        json.dumps({"url": site.url(target), **job}) + "\n" for target, job in jobs.items()))
    path, = Path("warc").glob("*.warc.gz")
    marks = {r["WARC-Target-URI"].rpartition("/")[2]: r.get("WARC-Truncated")
             for r in members(path) if r["WARC-Type"] == "request"}
    assert marks == {**dict.fromkeys(["form", "json", "put", "see", "again", "resent"],
                                     "unspecified"), **dict.fromkeys(["seen", "empty", "get"])}
    assert not any("WARC-Truncated" in r for r in responses())
    assert b"SECRET" not in gzip.decompress(path.read_bytes())


def test_http_2_is_archived(crawl, running, tmp_path):
    certificate = Certificate(tmp_path)
    nginx = running(Nginx(tmp_path, MANUAL, flags="ssl http2", extra=(
        f"gzip on; {certificate.for_nginx()}")))
    crawl(nginx.url("/index.html"), "--max-depth", 0, "--ca-file", certificate.path, "--warc",
          "warc")
    response, = responses()
    assert response["WARC-Protocol"] == "h2"
    assert gzip.decompress(response["payload"]) == (MANUAL / "index.html").read_bytes()


def test_files_rotate_and_every_finished_job_survives_kill_9(fleet, serve):
    gate = Gate(page())
    site = serve({"*": tree(300), "/p/299": gate})
    flags = ["--warc", "warc", "--warc-size", "20KB"]
    fleet.config(worker_timeout="1s")
    fleet.start_all(updaters=0)
    updater = fleet.start("updater", *flags)
    fleet.push(site.url("/p/0"))
    eventually(lambda: fleet.count("done") >= 50)
    updater.kill()
    updater = fleet.start("updater", *flags)
    gate.open()
    fleet.wait()
    assert updater.stop() == 0
    assert {r["WARC-Target-URI"] for r in responses()} == {site.url(f"/p/{n}") for n in range(300)}
    assert len(list(Path("warc").glob("*.warc.gz"))) > 5


@pytest.mark.skipif(not WARCIO.exists(), reason=f"run: npm install --prefix {BUILD}/node warcio")
def test_warcio_reads_the_same_records(crawl, serve):
    site = serve(awkward_pages())
    crawl(*map(site.url, site.pages), "--warc", "warc")
    path, = Path("warc").glob("*.warc.gz")
    listed = subprocess.run([WARCIO, "cdx-index", path, "--format", "json"], check=True,
                            capture_output=True, text=True).stdout
    assert [(e["url"], (int(e["offset"]), int(e["length"]))) for e in json_lines(listed)] == [
        (r["WARC-Target-URI"], r["place"]) for r in responses()]
    assert len(responses()) == 6
