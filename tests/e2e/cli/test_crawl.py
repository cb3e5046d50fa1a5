"""`trawl crawl`: a whole crawl from one command."""

import json
import os
import pty
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from fleet import BIN, Daemon, by_url, eventually, json_lines, trawl
from scenarios.manual import MANUAL, manual_titles
from servers import Nginx
from sites import Gate, answer, free_port, page, tree


def check_manual(nginx, records):
    titles = manual_titles()
    assert len(titles) > 1000
    assert {r["url"]: r["title"] for r in records if r["status"] == 200} == {
        nginx.url("/" + name): title for name, title in titles.items()}
    assert set(Counter(line[1] for line in nginx.log()).values()) == {1}


@pytest.mark.slow
def test_the_manual_is_crawled_whole_and_each_page_requested_once(crawl, running, tmp_path):
    nginx = running(Nginx(tmp_path, MANUAL))
    check_manual(nginx, crawl(nginx.url("/index.html")).records)


@pytest.mark.slow
def test_the_same_holds_with_two_of_each_daemon_and_a_bare_rpush(fleet, running, tmp_path):
    nginx = running(Nginx(tmp_path, MANUAL))
    fleet.start_all(2, 2, 2)
    check_manual(nginx, fleet.run(nginx.url("/index.html")))
    assert fleet.leftovers() == []


def test_a_record_has_exactly_the_documented_keys(crawl, serve):
    site = serve({"/": page("Home", "/lamp"), "/lamp": lambda _: time.sleep(0.1) or page("Lamp")})
    began = time.monotonic()
    lamp = crawl(site.url()).records[1]
    (at,) = {lamp.pop(key) for key in ("fetched_at", "first_seen_at", "changed_at")}
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", at)
    assert 100 <= lamp.pop("elapsed_ms") <= 1000 * (time.monotonic() - began)
    assert [lamp.pop(key) for key in ("duplicate_of", "rendered", "file", "sha256")] == [None] * 4
    assert lamp == {
        "url": site.url("/lamp"), "method": "GET", "outcome": "fetched", "status": 200,
        "title": "Lamp", "content_type": "text/html", "bytes": 19, "truncated": False,
        "location": None, "round": 1, "depth": 1, "parent": site.url(), "attempts": 1,
        "error": None, "error_detail": None, "id": None, "meta": None, "change": "new"}


def test_the_folder_is_named_after_the_first_seed_and_holds_the_store(serve):
    site = serve({"/": page("Home")})
    done = trawl("crawl", site.url())
    rows = sqlite3.connect("127.0.0.1.trawl/pages.db").execute("SELECT url, title FROM pages")
    assert rows.fetchall() == [(site.url(), "Home")]
    assert done.stdout == "" and "127.0.0.1.trawl/pages.db" in done.stderr


def test_records_stream_to_stdout_while_the_crawl_runs(serve):
    gate = Gate(page("Slow"))
    site = serve({"/": page("Home", "/slow"), "/slow": gate})
    with subprocess.Popen([BIN / "trawl", "crawl", site.url(), "-o", "-"], text=True,
                          stdout=subprocess.PIPE) as process:
        assert json_lines(process.stdout.readline())[0]["title"] == "Home"
        gate.open()
        assert [r["title"] for r in json_lines(process.stdout.read())] == ["Slow"]
    assert process.returncode == 0


def test_the_summary_groups_errors_by_cause(crawl, serve):
    site = serve({"/": page("", "/a", "/b", "/gone", "http://elsewhere.test/"),
                  "/a": answer(status=500), "/b": answer(status=500)})
    summary = crawl(site.url(), "-o", "out.jsonl").stderr
    assert "1 2xx, 1 4xx, 2 5xx" in summary and "2 http_status" in summary
    assert "1 scope" in summary and "Wrote 4 records to out.jsonl" in summary
    assert len(json_lines(Path("out.jsonl").read_text())) == 4


@pytest.mark.slow
def test_a_terminal_gets_one_live_line(serve):
    site = serve({"*": tree(8)})
    ours, theirs = pty.openpty()
    process = subprocess.Popen([BIN / "trawl", "crawl", site.url("/p/0")], stderr=theirs)
    os.close(theirs)
    screen = b""
    with pytest.raises(OSError):
        while True:
            screen += os.read(ours, 4096)
    assert process.wait() == 0
    live = screen.partition(b"Finished")[0]
    assert re.search(rb"\r\d/8 pages  [\d.]+/s  0 errors  queues: fetch \d .* left", live)
    assert b"\n" not in live


def test_a_finished_folder_fetches_nothing_until_it_is_fresh(crawl, serve):
    site = serve({"/": page("Home")})
    crawl(site.url())
    again = crawl(site.url())
    assert "Nothing was fetched" in again.stderr
    assert "--fresh" in again.stderr and "trawl recrawl" in again.stderr
    assert len(site.got()) == 1
    assert crawl(site.url(), "--keep", "links", "--fresh").records[0]["links"] == []
    assert len(site.got()) == 2


@pytest.mark.slow
@pytest.mark.parametrize("flags, size", [([], "16MB"), (["--max-backlog", "1GB"], "1GB")])
def test_a_new_folder_has_a_short_backlog_unless_it_is_given_one(serve, flags, size):
    site = serve({"/": page("Home")})
    trawl("crawl", site.url(), "--dir", "folder", *flags)
    trawl("recrawl", "--dir", "folder")
    assert f"max-backlog={size}" in trawl("config", "--dir", "folder").stdout.splitlines()


def test_it_exits_1_with_the_cause_when_no_seed_answers(crawl):
    done = crawl(f"http://127.0.0.1:{free_port()}/", code=1)
    assert "Connection refused" in done.stderr and "no seed answered" in done.stderr
    assert [(r["outcome"], r["error"]) for r in done.records] == [("failed", "connect")]


def test_a_folder_deeper_than_a_socket_address_works(serve):
    site = serve({"/": page("Home")})
    folder = "/".join(["a long name"] * 20)
    trawl("crawl", site.url(), "--dir", folder)
    assert "finished" in trawl("status", "--dir", folder).stdout


class TestRunning:
    """A crawl of 300 pages that is held at /p/20."""

    @pytest.fixture(autouse=True)
    def held(self, serve, tmp_path):
        self.gate = Gate(tree(300))
        self.site = serve({"*": tree(300), "/p/20": self.gate})
        self.args = ["crawl", self.site.url("/p/0"), "--dir", "crawl", "--delay", "0",
                     "--host-connections", "1", "-o", "out.jsonl"]
        self.crawl = Daemon([BIN / "trawl", *self.args], tmp_path / "crawl.log")
        eventually(lambda: self.site.got("/p/20"))
        yield
        self.crawl.kill()

    def children(self):
        pids = Path(f"/proc/{self.crawl.pid}/task/{self.crawl.pid}/children").read_text().split()
        return {Path(f"/proc/{pid}/comm").read_text().strip(): int(pid) for pid in pids}

    def check_complete(self):
        assert by_url(json_lines(Path("out.jsonl").read_text())).keys() == {
            self.site.url(f"/p/{n}") for n in range(300)}

    def resume(self):
        self.gate.open()
        trawl(*self.args)
        self.check_complete()

    def test_after_kill_9_its_children_die_and_the_same_command_finishes(self):
        children = self.children()
        assert len(children) == 4
        self.crawl.kill()
        eventually(lambda: not any(map(is_alive, children.values())))
        self.resume()

    def test_the_same_command_finishes_after_a_power_cut(self):
        self.crawl.send(signal.SIGSTOP)
        for pid in self.children().values():
            os.kill(pid, signal.SIGKILL)
        self.crawl.kill()
        self.resume()

    @pytest.mark.slow
    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
    def test_the_first_signal_finishes_the_work_in_flight(self, number):
        self.crawl.send(number)
        eventually(lambda: "finishing" in self.crawl.log())
        self.gate.open()
        assert self.crawl.process.wait(60) == 130
        assert self.site.url("/p/20") in by_url(json_lines(Path("out.jsonl").read_text()))
        self.resume()
        assert len(self.site.got()) == 300

    def test_the_second_signal_stops_at_once(self):
        self.crawl.send(signal.SIGINT)
        eventually(lambda: "finishing" in self.crawl.log())
        self.crawl.send(signal.SIGINT)
        assert self.crawl.process.wait(60) == 130
        self.resume()

    @pytest.mark.slow
    @pytest.mark.parametrize("name", ["trawl-fetcher", "trawl-parser", "trawl-updater",
                                      "redis-server"])
    def test_a_child_that_dies_is_started_again(self, name):
        os.kill(self.children()[name], signal.SIGKILL)
        self.gate.open()
        assert self.crawl.process.wait(60) == 0, self.crawl.log()
        self.check_complete()

    def test_a_second_crawl_is_refused_and_other_commands_reach_the_first(self):
        assert "another trawl crawl is running" in trawl(*self.args, code=1).stderr
        assert json_lines(trawl("status", "--dir", "crawl", "--json").stdout)[0]["fetching"] == 1
        eventually(lambda: len(json_lines(trawl("export", "--dir", "crawl").stdout)) == 20)
        self.gate.open()
        trawl("wait", "--dir", "crawl")
        assert self.crawl.process.wait(60) == 0

    def test_a_stopped_folder_can_be_changed_and_resumed_without_its_seed(self):
        self.crawl.kill()
        assert "trawl crawl --dir crawl" in trawl("wait", "--dir", "crawl", code=1).stderr
        trawl("config", "--dir", "crawl", "agent=later/1")
        self.gate.open()
        trawl("crawl", "--dir", "crawl", "-o", "out.jsonl")
        self.check_complete()
        assert self.site.got("/p/299")[0].header("User-Agent") == "later/1"


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@pytest.mark.slow
@pytest.mark.parametrize("posts_come", ["as seeds", "later"])
def test_no_post_is_sent_twice_after_a_power_cut(serve, tmp_path, posts_come):
    gate = Gate(page())
    site = serve({"*": page(), "/order/12": gate, "/hold": gate})
    Path("posts.jsonl").write_text("".join(
        json.dumps({"url": site.url(f"/order/{n}"), "json": n}) + "\n" for n in range(20)))
    seeds = ["-i", "posts.jsonl"] if posts_come == "as seeds" else [site.url("/hold")]
    args = ["crawl", *seeds, "--dir", "crawl", "--delay", "0"]
    crawl = Daemon([BIN / "trawl", *args], tmp_path / "crawl.log")
    if posts_come == "later":
        eventually(site.got)
        trawl("push", "--dir", "crawl", "-i", "posts.jsonl")
    eventually(lambda: site.got("/order/12"))
    crawl.send(signal.SIGSTOP)
    for pid in Path(f"/proc/{crawl.pid}/task/{crawl.pid}/children").read_text().split():
        os.kill(int(pid), signal.SIGKILL)
    crawl.kill()
    gate.open()
    trawl(*args)
    orders = Counter(r.target for r in site.got() if r.method == "POST")
    records = [r for r in json_lines(trawl("export", "--dir", "crawl").stdout)
               if r["method"] == "POST"]
    assert set(orders.values()) == {1} and len(by_url(records)) == 20
    assert by_url(records)[site.url("/order/12")]["error"] == "interrupted"
    assert all(r["error"] == "interrupted" or r["status"] == 200 for r in records)


def test_resuming_does_not_send_a_post_again(crawl, serve):
    site = serve({"/order": page()})
    Path("jobs.jsonl").write_text(f'{{"url": "{site.url("/order")}", "method": "POST"}}')
    crawl("-i", "jobs.jsonl")
    crawl("-i", "jobs.jsonl")
    assert len(site.got("/order")) == 1


def test_missing_redis_server_is_one_line_with_the_cure():
    error = trawl("crawl", "http://127.0.0.1:1/", code=1, env={"PATH": "/nonexistent"}).stderr
    assert error.count("\n") == 1 and "not on PATH" in error and "apt install" in error


def test_an_unwritable_folder_or_output_is_one_line_before_any_request(serve):
    site = serve()
    Path("file").touch()
    for flags in (["--dir", "file/crawl"], ["-o", "file/out.csv"], ["--store", "file/pages.db"]):
        error = trawl("crawl", site.url(), *flags, code=1).stderr
        assert error.count("\n") == 1 and "file" in error
    assert site.requests == []


def test_the_programs_work_from_a_copy_far_from_the_build(serve):
    site = serve({"/": page("Home")})
    shutil.copytree(BIN, "copy")
    done = subprocess.run(["copy/trawl", "crawl", site.url(), "-o", "-"], capture_output=True)
    assert b'"title":"Home"' in done.stdout


@pytest.mark.parametrize("flags", [[], ["--dir", "127.0.0.1.trawl"]])
def test_a_link_check_starts_fresh_without_harming_a_crawl(serve, flags):
    site = serve({"/": page("Crawled")})
    trawl("crawl", site.url(), "--delay", "0")
    site.pages["/"] = page("Checked")
    for _ in range(2):
        trawl("crawl", site.url(), "--delay", "0", "--check-links", *flags)
    assert len(site.got()) == 3
    assert '"title":"Crawled"' in trawl("export", "--dir", "127.0.0.1.trawl").stdout
