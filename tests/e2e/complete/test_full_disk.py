"""A full disk gets a clear message, loses nothing, and leaves no process behind."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from fleet import BIN, Daemon, by_url, eventually, json_lines
from sites import answer, page, tree

pytestmark = pytest.mark.slow


class SmallDisk:
    """A file system of 16 MB at ./disk, in a mount namespace of its own."""

    def __init__(self, folder):
        self.folder, self.runs = folder, []
        (folder / "disk").mkdir()
        self.holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c",
             "mount -t tmpfs -o size=16m small disk && echo && exec sleep 600"],
            stdout=subprocess.PIPE)
        if not self.holder.stdout.readline():
            pytest.skip("this machine allows no user namespaces")
        self.filler = Path(f"/proc/{self.holder.pid}/root{folder}/disk/filler")

    def crawl(self, *args):
        self.runs.append(Daemon(
            ["nsenter", "--target", self.holder.pid, "--user", "--mount", "--preserve-credentials",
             "--wd", BIN / "trawl", "crawl", "--dir", "disk/crawl", "-o", "all.jsonl", *args],
            self.folder / f"{len(self.runs)}.log"))
        return self.runs[-1]

    def fill(self):
        with contextlib.suppress(OSError), open(self.filler, "ab", buffering=0) as file:
            while file.write(bytes(4096)):
                pass

    def processes(self):
        """Those in the namespace."""
        own, found = os.readlink(f"/proc/{self.holder.pid}/ns/mnt"), []
        for link in Path("/proc").glob("[0-9]*/ns/mnt"):
            with contextlib.suppress(OSError):
                found += [int(link.parts[2])] * (os.readlink(link) == own)
        return found

    def stop(self):
        for run in self.runs:
            run.kill()
        self.holder.kill()
        self.holder.wait()


@pytest.fixture
def disk(running, tmp_path):
    return running(SmallDisk(tmp_path))


def fill_in_mid_crawl(disk, site, *seeds):
    run = disk.crawl(site.url("/p/0"), *seeds, "--delay", "10ms")
    eventually(lambda: len(site.got()) >= 50)
    eventually(lambda: disk.fill() or "disk/crawl is full" in run.log())
    return run


def pages_written():
    return len(by_url(json_lines(Path("all.jsonl").read_text())))


@pytest.mark.parametrize("posts", [0, 1])
def test_the_crawl_says_that_the_disk_is_full_and_goes_on_when_there_is_room(disk, serve, posts):
    site = serve({"/form": page(), "*": tree(300)})
    post = json.dumps({"url": site.url("/form"), "body": "x"})
    run = fill_in_mid_crawl(disk, site, *[post] * posts)
    eventually(lambda: disk.fill() or "waiting for room on the disk" in run.log())
    disk.filler.unlink()
    assert run.process.wait(60) == 0, run.log()
    assert pages_written() == 300 + posts and len(site.got("/form")) == posts
    assert "start redis-server" not in run.log()


def test_a_file_that_does_not_fit_fails_alone(disk, serve):
    unmeasured = iter([b"HTTP/1.1 200 OK\r\n\r\n", bytes(20 << 20)])
    site = serve({"/a.bin": answer(bytes(20 << 20)), "/b.bin": unmeasured, "*": tree(30),
                  "/c.bin": answer(bytes(1 << 20))})
    run = disk.crawl(*map(site.url, ["/a.bin", "/b.bin", "/c.bin", "/p/0"]), "--download", "bin$",
                     "--delay", "0", "--host-connections", "1")
    assert run.process.wait(60) == 4 and "the disk has no room for it" in run.log()
    assert sorted(str(r["error"]) for r in json_lines(Path("all.jsonl").read_text())) == (
        ["None"] * 31 + ["file"] * 2)
    files = disk.filler.parent / "crawl/files"
    assert [path.name for path in files.rglob("*") if path.is_file()] == ["c.bin"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_crawl_that_is_stopped_on_a_full_disk_leaves_no_process_and_resumes(disk, serve, number):
    site = serve({"*": tree(300)})
    run = fill_in_mid_crawl(disk, site)
    run.send(number)
    run.process.wait(60)
    eventually(lambda: disk.processes() == [disk.holder.pid])
    disk.fill()
    refused = disk.crawl()
    assert refused.process.wait(60) == 1 and "No space left" in refused.log()
    disk.filler.unlink()
    assert disk.crawl().process.wait(60) == 0 and pages_written() == 300
