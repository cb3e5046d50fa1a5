"""Files stream to a folder: whole or not at all, resumed, kept over rounds, and safely named."""

import gzip
import hashlib
import os
import random
import signal
import threading
import time
from pathlib import Path

import pytest

from fleet import BIN, by_url, eventually, follow_advice, json_lines, trawl
from packing import packed
from pdfs import pdf, text
from servers import Certificate, Nginx
from sites import answer, page, redirect
from topologies import Cluster

DATA = random.Random(1).randbytes(1 << 20)
OTHER = random.Random(2).randbytes(1 << 20)
PDF = pdf(text(72, 100, "Chandlery", 20) + text(72, 200, "Rope and lamps are in stock."))
BINARY = "application/octet-stream"
FILES = Path("crawl/files")


def on_disk(folder=FILES):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in Path(folder).rglob("*") if path.is_file()}


def saved(record, folder=FILES):
    data = (Path(folder) / record["file"]).read_bytes()
    assert (record["sha256"], record["bytes"]) == (hashlib.sha256(data).hexdigest(), len(data))
    assert (record["status"], record["outcome"], record["truncated"]) == (200, "fetched", False)
    return data


def exported():
    return json_lines(trawl("export", "--dir", "crawl").stdout)


class File:
    """Obeys conditions and ranges. Each answer breaks off after the next of `cuts` bytes."""

    def __init__(self, data=DATA, cuts=(), obeys_range=True, obeys_if_range=True, then=None):
        self.data, self.cuts, self.then = data, list(cuts), then
        self.obeys_range, self.obeys_if_range = obeys_range, obeys_if_range

    def __call__(self, request):
        headers = {"ETag": f'"{hashlib.md5(self.data).hexdigest()}"'}
        if request.header("If-None-Match") == headers["ETag"]:
            return answer(status=304, headers=headers, type=None)
        start = 0
        if request.header("Range") and self.obeys_range and (
                request.header("If-Range") == headers["ETag"] or not self.obeys_if_range):
            start = int(request.header("Range")[6:-1])
            headers["Content-Range"] = f"bytes {start}-{len(self.data) - 1}/{len(self.data)}"
        whole = answer(self.data[start:], 206 if start else 200, headers, None if start else BINARY)
        if not self.cuts:
            return whole
        return self.break_off(whole[:whole.index(b"\r\n\r\n") + 4 + self.cuts.pop(0)], request)

    def break_off(self, part, request):
        yield part
        if self.then:
            self.then(request)


def hold(request):
    eventually(request.client_has_left)


def has_part(size, folder=FILES):
    return [path.stat().st_size for path in Path(folder).glob(".*.part")] == [size]


def test_what_matches_is_saved_and_all_else_is_crawled_as_before(crawl, serve):
    site = serve({"/": page("Home", "/a/one.zip", "/two.bin", "/empty.bin", "/gone.zip", "/x.mp4"),
                  "/a/one.zip": File(), "/two.bin": File(OTHER), "/empty.bin": answer(type=BINARY)})
    done = crawl(site.url(), "--download", r"\.zip$", "--download", "bin$", "--max-body", "10KB",
                 "--keep", "body")
    records, origin = by_url(done.records), f"127.0.0.1+{site.port}"
    assert on_disk() == {f"{origin}/a/one.zip": DATA, f"{origin}/two.bin": OTHER,
                         f"{origin}/empty.bin": b""}
    for target in ("/a/one.zip", "/two.bin", "/empty.bin"):
        record = records.pop(site.url(target))
        assert saved(record) is not None and record["body"] is record["body_base64"] is None
    assert [(r["status"], r["file"], r["sha256"]) for r in records.values()] == [
        (200, None, None), (404, None, None)]
    assert site.got("/two.bin")[0].header("Accept-Encoding") == "identity"
    assert "3 saved" in done.stderr


def test_names_stay_in_the_folder_and_apart(crawl, serve):
    targets = ["/", "/index", "/a", "/a/", "/a/b", "/a.txt", "/a.txt/b.txt", "/a.txt_/b.txt",
               "/A.txt", "/a.TXT", "/a.txt?1", "/a.txt?2", "//a.txt", "/..%2f..%2fout.txt",
               "/%2e%2e%2fout.txt", "/.hidden", "/-rf", "/a%00b.txt", "/a%0ab%1b.txt", "/a_b.txt",
               "/a%20b.txt", "/%ff.txt", "/caf%C3%A9.txt", "/" + "x" * 400 + "1.txt",
               "/" + "x" * 400 + "2.txt", "/d" * 40 + "/deep.txt", "/v1.2/x.tar.gz", "/v1.2"]
    site = serve({"/robots.txt": None, "*": lambda request: answer(request.target, type=BINARY)})
    Path("seeds").write_text("\n".join(map(site.url, targets)))
    records = crawl("-i", "seeds", "--download", ".", "--files", "out/deep").records
    assert sorted(saved(record, "out/deep").decode() for record in records) == sorted(targets)
    assert len({name.lower() for name in on_disk("out")}) == len(targets)
    assert all(name.isprintable() and "/." not in name and "/-" not in name
               for name in on_disk("out"))
    assert any("/café~" in name for name in on_disk("out"))


def test_a_link_in_the_folder_is_not_followed(crawl, serve):
    site = serve({"/a/f.bin": File(), "/g.bin": File()})
    origin = Path(f"out/127.0.0.1+{site.port}")
    origin.mkdir(parents=True)
    Path("elsewhere").mkdir()
    (origin / "a").symlink_to(Path("elsewhere").resolve())
    done = crawl(site.url("/a/f.bin"), site.url("/g.bin"), "--download", ".", "--files", "out",
                 code=4)
    assert on_disk("elsewhere") == {} and list(on_disk("out")) == [f"{origin.name}/g.bin"]
    assert by_url(done.records)[site.url("/a/f.bin")]["error"] == "file"


def test_a_file_that_keeps_breaking_off_is_put_together_and_spends_no_retry(crawl, serve):
    site = serve({"/f.bin": File(cuts=[200_000] * 5)})
    (record,) = crawl(site.url("/f.bin"), "--download", ".", "--retries", 0).records
    assert saved(record) == DATA and record["content_type"] == BINARY and len(on_disk()) == 1
    assert [request.header("Range") for request in site.got()] == [None] + [
        f"bytes={n * 200_000}-" for n in range(1, 6)]


@pytest.mark.parametrize("options", [{}, {"obeys_range": False}, {"obeys_if_range": False}])
def test_a_file_that_changes_between_two_parts_is_never_a_mix(crawl, serve, options):
    file = File(cuts=[300_000], then=lambda _: setattr(file, "data", OTHER), **options)
    (record,) = crawl(serve({"/f.bin": file}).url("/f.bin"), "--download", ".").records
    assert saved(record) == OTHER and len(on_disk()) == 1


@pytest.mark.slow
@pytest.mark.parametrize("to_range", [None, answer(status=416), answer(b"x", 206)])
@pytest.mark.parametrize("flags", ["--download data", "--assets on --max-body 1KB"])
def test_a_file_that_never_comes_whole_never_appears(crawl, serve, to_range, flags):
    file = File(cuts=[300_000] * 20, obeys_range=False)
    site = serve({"/": page("Home", "/data"),
                  "/data": lambda request: request.header("Range") and to_range or file})
    record = crawl(site.url(), *flags.split(), "--retries", 1).records[1]
    assert (record["error"], record["file"]) == ("network", None) and len(site.got("/data")) < 10
    assert all(name.startswith(".") for name in on_disk())


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_crawl_that_is_stopped_takes_its_file_up_again(fleet, serve, number):
    site = serve({"/f.bin": File(cuts=[300_000], then=hold)})
    command = ["crawl", site.url("/f.bin"), "--dir", "crawl", "--download", "."]
    run = fleet.spawn([BIN / "trawl", *command])
    eventually(lambda: has_part(300_000))
    run.send(number)
    run.process.wait(30)
    assert all(name.startswith(".") for name in on_disk())
    eventually(lambda: site.got()[0].socket.fileno() < 0)
    trawl(*command)
    assert saved(exported()[0]) == DATA and len(on_disk()) == 1
    assert site.got()[-1].header("Range") == "bytes=300000-"


@pytest.mark.slow
def test_a_steady_file_outlasts_the_timeout_and_a_stalled_one_does_not(crawl, serve):
    def steady(request):
        whole = answer(DATA[:4000], type=BINARY)
        for at in range(0, len(whole), 100):
            time.sleep(0.1)
            yield whole[at:at + 100]

    site = serve({"/steady": steady, "/stalled": File(cuts=[100], then=hold)})
    records = by_url(crawl(site.url("/steady"), site.url("/stalled"), "--download", ".",
                           "--timeout", "2500ms", "--retries", 0).records)
    assert saved(records[site.url("/steady")]) == DATA[:4000]
    assert records[site.url("/stalled")]["error"] == "timeout"


def test_a_round_skips_what_is_unchanged_and_fetches_what_is_new_or_was_deleted(crawl, serve):
    files = {f"/{name}.bin": File(DATA + name.encode()) for name in ("same", "new", "deleted")}
    site = serve({"/": page("Home", *files, "/get?id=1"), "/get?id=1": redirect("/cdn/1"),
                  "/cdn/1": File(OTHER), **files})
    first = by_url(crawl(site.url(), "--download", r"\.bin$|get", "--max-body", "1KB").records)
    assert len({record["duplicate_of"] for record in first.values()}) == 1
    files["/new.bin"].data, site.pages["/cdn/1"].data = DATA + b"NEW", b"\0small"
    (FILES / first[site.url("/deleted.bin")]["file"]).unlink()
    before = (FILES / first[site.url("/same.bin")]["file"]).stat().st_ino
    trawl("recrawl", "--dir", "crawl")
    second = {url.rpartition("/")[2]: record for url, record in by_url(exported()).items()}
    assert {name: (record["change"], saved(record)[-3:]) for name, record in second.items()
            if record["file"]} == {"same.bin": ("unchanged", b"ame"), "1": ("changed", b"all"),
                                   "new.bin": ("changed", b"NEW"),
                                   "deleted.bin": ("unchanged", b"ted")}
    assert (FILES / second["same.bin"]["file"]).stat().st_ino == before and len(on_disk()) == 4
    assert len(site.got("/new.bin")) == 2


@pytest.mark.slow
@pytest.mark.parametrize("bad_day", [answer("<title>Access denied</title>Go away"),
                                     answer("down", 503), answer("no", 403)],
                         ids=["wall", "outage", "denial"])
def test_a_bad_day_replaces_no_file(crawl, serve, bad_day):
    files = {f"/{n}.bin": File(DATA[:5000 + n]) for n in range(12)}
    site = serve({"/robots.txt": None, "/": page("Home", *files), **files})
    crawl(site.url(), "--download", "bin", "--max-outage", "1s")
    before = on_disk()
    site.pages = {"/robots.txt": None, "*": bad_day}
    trawl("recrawl", "--dir", "crawl", code=4)
    assert {name: data for name, data in on_disk().items() if name[0] != "."} == before
    assert sorted(r["sha256"] for r in exported() if r["file"]) == sorted(
        hashlib.sha256(data).hexdigest() for data in before.values())


@pytest.mark.slow
@pytest.mark.parametrize("stand_in", [answer("<title>Sign in</title>Your session has expired"),
                                      answer(type=BINARY),
                                      answer('{"error": "quota"}', type="application/json"),
                                      answer("Download quota exceeded", type=BINARY),
                                      answer("Bitte anmelden", type="application/zip")],
                         ids=["page", "nothing", "message", "same type", "not a zip"])
def test_a_page_or_a_message_never_takes_the_place_of_a_file(crawl, serve, stand_in):
    site = serve({"/": page("Home", "/a.zip", "/b.zip"), "/a.zip": File(), "/b.zip": File(OTHER)})
    crawl(site.url(), "--download", "zip$")
    before, site.pages["/a.zip"] = on_disk(), stand_in
    done = trawl("recrawl", "--dir", "crawl", code=4)
    record = by_url(exported())[site.url("/a.zip")]
    assert {name: data for name, data in on_disk().items() if name[0] != "."} == before
    assert (record["error"], record["sha256"]) == ("blocked", hashlib.sha256(DATA).hexdigest())
    trawl("accept", "127.0.0.1", "--dir", "crawl")
    follow_advice(done)
    assert saved(by_url(exported())[site.url("/a.zip")]) == stand_in.partition(b"\r\n\r\n")[2]


@pytest.mark.parametrize("later, code", [("a,b\n", 0), ("Rate limit exceeded", 4)])
def test_a_text_file_may_shrink_but_not_into_an_error_message(crawl, serve, later, code):
    first = "a,b\n" + "1,2\n" * 9000
    site = serve({"/": page("Home", "/a.csv"), "/a.csv": answer(first, type="text/csv")})
    crawl(site.url(), "--download", "csv$")
    site.pages["/a.csv"] = answer(later, type="text/csv")
    trawl("recrawl", "--dir", "crawl", code=code)
    assert on_disk()[f"127.0.0.1+{site.port}/a.csv"].decode() == (first if code else later)


def test_a_file_behind_a_signed_redirect_has_one_copy_under_the_linked_name(crawl, serve):
    site = serve({"/": page("Home", "/a.zip"), "*": answer("expired", 403), "/robots.txt": None})
    for number in range(3):
        site.pages.pop(f"/cdn/a.zip?sig={number - 1}", None)
        site.pages["/a.zip"] = redirect(f"/cdn/a.zip?sig={number}")
        site.pages[f"/cdn/a.zip?sig={number}"] = File()
        trawl("recrawl", "--dir", "crawl") if number else crawl(site.url(), "--download", r"\.zip")
    assert on_disk() == {f"127.0.0.1+{site.port}/a.zip": DATA}
    assert [(r["error"], r["change"], bool(r["file"])) for r in exported()[2:]] == [
        (None, "gone", False), (None, "gone", False), (None, "new", True)]
    assert len(site.got("/cdn/a.zip?sig=0")) == 1


def test_a_finished_crawl_gets_the_files_and_the_pdfs_that_new_settings_ask_for(crawl, serve):
    site = serve({"/": page("Home", "/a.zip", "/b.csv", "/c.pdf"), "/a.zip": File(),
                  "/b.csv": answer("a,b", type="text/csv"),
                  "/c.pdf": answer(PDF, type="application/pdf")})
    crawl(site.url())
    assert on_disk() == {}
    crawl("--download", r"\.(zip|csv|pdf)$", "-o", "files.csv")
    assert sorted(on_disk().values()) == sorted([DATA, b"a,b", PDF])
    assert "file,bytes,sha256" in Path("files.csv").read_text()
    crawl("-o", "corpus/")
    assert "Rope and lamps" in next(Path("corpus").rglob("c.pdf.md")).read_text()
    site.pages["/c.pdf"] = None
    trawl("recrawl", "--dir", "crawl", "-o", "corpus/")
    assert [path.name for path in Path("corpus").rglob("*.md")] == ["index.md"]


def in_chunks(data):
    return (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
            + f"{len(data):x}\r\n".encode() + data + b"\r\n0\r\n\r\n")


@pytest.mark.slow
@pytest.mark.parametrize("reply", [File(), in_chunks(DATA), packed("gzip", DATA)],
                         ids=["length", "chunks", "gzip"])
def test_a_file_past_max_file_fails_alone_and_comes_once_that_is_raised(crawl, serve, reply):
    site = serve({"/": page("Home", "/big.bin", "/small.bin"), "/big.bin": reply,
                  "/small.bin": File(b"\0small")})
    done = crawl(site.url(), "--download", "bin", "--max-file", "100KB")
    record = by_url(done.records)[site.url("/big.bin")]
    assert (record["error"], record["file"], record["attempts"]) == ("file", None, 1)
    assert "max-file" in record["error_detail"] and "max-file" in done.stderr
    assert list(on_disk().values()) == [b"\0small"]
    assert saved(by_url(crawl("--max-file", "2MB").records)[site.url("/big.bin")]) == DATA


def test_a_coding_is_undone_unless_the_file_is_that_archive(crawl, serve):
    labelled = answer(gzip.compress(DATA, mtime=0), headers={"Content-Encoding": "gzip"})
    cut = answer(gzip.compress(DATA)[:-5000], headers={"Content-Encoding": "gzip"})
    site = serve({"/a.csv": labelled, "/a.tar.gz": labelled, "/cut.csv": cut})
    records = by_url(crawl(*map(site.url, site.pages), "--download", ".", "--retries", 0).records)
    assert saved(records[site.url("/a.csv")]) == DATA
    assert gzip.decompress(saved(records[site.url("/a.tar.gz")])) == DATA
    assert records[site.url("/cut.csv")]["error"] == "encoding" and len(on_disk()) == 2


def test_with_assets_whatever_outgrows_max_body_is_saved_but_a_page(crawl, serve):
    site = serve({"/a.zip": File(), "/b.zip": in_chunks(OTHER), "/small.zip": File(DATA[:100]),
                  "/c.csv": answer(gzip.compress(DATA[1:]), headers={"Content-Encoding": "gzip"},
                                   type=BINARY), "/long": answer("<p>word " * 100_000)})
    site.pages["/"] = page("Home", *site.pages)
    records = by_url(crawl(site.url(), "--assets", "on", "--max-body", "100KB").records)
    assert [saved(records[site.url(to)]) for to in ("/a.zip", "/b.zip", "/c.csv")] == [
        DATA, OTHER, DATA[1:]]
    assert records[site.url("/long")]["truncated"] and len(on_disk()) == 3
    assert len(site.got()) == 6


def test_a_saved_page_is_read_as_any_other(crawl, serve):
    site = serve({"/": page("Home", "/next"), "/next": page("Next")})
    records = crawl(site.url(), "--download", ".").records
    assert [(r["title"], saved(r)[:7]) for r in records] == [("Home", b"<title>"),
                                                             ("Next", b"<title>")]


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["", "ssl http2"])
def test_large_files_come_from_nginx_side_by_side(crawl, running, tmp_path, flags):
    certificate = Certificate(tmp_path)
    for n in range(3):
        Path(f"{n}.bin").write_bytes(DATA * 30 + bytes([n]))
    nginx = running(Nginx(tmp_path, tmp_path, flags=flags, extra=certificate.for_nginx()))
    records = crawl(*(nginx.url(f"/{n}.bin") for n in range(3)), "--download", ".", "--ca-file",
                    certificate.path).records
    assert sorted(saved(record) == DATA * 30 + bytes([int(record["url"][-5])])
                  for record in records) == [True] * 3


def test_a_folder_that_cannot_be_written_leaves_the_crawl_incomplete(crawl, serve):
    site = serve({"/": page("Home", "/f.bin"), "/f.bin": File()})
    Path("out").write_text("a file in the way")
    done = crawl(site.url(), "--download", "bin", "--files", "out", code=4)
    assert "cannot save it in" in done.stderr and "Not a directory" in done.stderr
    os.remove("out")
    follow_advice(done)
    assert saved(exported()[1], "out") == DATA


@pytest.mark.slow
def test_a_fleet_shares_the_folder_and_no_file_enters_redis(stored, serve):
    site = serve({"/f.bin": File(DATA * 20, cuts=[300_000], then=hold), "/g.bin": File()})
    stored.config(download="bin$", worker_timeout="2s")
    first = stored.start_all(fetcher_args=["--files", "shared"])[0]
    stored.push(site.url("/f.bin"))
    eventually(lambda: has_part(300_000, "shared"))
    first.kill()
    stored.start("fetcher", "--files", "shared")
    stored.wait()
    assert saved(stored.records()[0], "shared") == DATA * 20
    assert site.got()[-1].header("Range") == "bytes=300000-"
    reply = stored.ask({"url": site.url("/g.bin")})
    assert saved(reply, "shared") == DATA and reply["body_base64"] is None
    assert stored.redis.info("memory")["used_memory_peak"] < 10 << 20
    assert stored.leftovers() == [] and len(on_disk("shared")) == 2


def test_a_fetcher_without_a_folder_says_so_and_asks_for_nothing(fleet, serve):
    site = serve({"/f.bin": File()})
    fleet.config(download=".")
    fleet.start_all()
    fleet.push(site.url("/f.bin"))
    fleet.wait(code=4)
    assert "--files DIR" in fleet.records()[0]["error_detail"] and site.got() == []


def test_two_jobs_for_one_file_do_not_write_into_each_other(fleet, serve):
    both = threading.Barrier(2, timeout=30)

    def in_halves(request):
        whole = answer(DATA, headers={"ETag": '"1"'}, type=BINARY)
        yield whole[:500_000]
        both.wait()
        yield whole[500_000:]

    site = serve({"/f.bin": in_halves})
    fleet.config(download=".", host_connections=2)
    fleet.start_all(fetcher_args=["--files", "shared"])
    fleet.push(*[{"url": site.url("/f.bin"), "reply_to": "trawl:reply:x"}] * 2)
    fleet.wait()
    assert [saved(reply, "shared") for reply in fleet.results("trawl:reply:x")] == [DATA] * 2
    assert len(on_disk("shared")) == 1


class TestOnACluster:
    @pytest.fixture
    def server(self, tmp_path):
        return Cluster(tmp_path)

    @pytest.mark.slow
    def test_the_files_of_several_hosts_are_saved(self, fleet, serve):
        site = serve({"/": page("Home", "/f.bin"), "/f.bin": File()},
                     [f"127.0.0.{n}" for n in range(1, 5)])
        fleet.config(download="bin$")
        fleet.start_all(fetchers=2, fetcher_args=["--files", "shared"])
        records = fleet.run(*(site.url("/", host) for host in site.hosts))
        assert [saved(record, "shared") for record in records if record["file"]] == [DATA] * 4
