"""One large file from nginx: `trawl crawl --download` against curl followed by sha256sum."""

import os
import shutil
import statistics

from harness import measure, options, scratch, spread, verdict

from fleet import BIN, json_lines, trawl
from servers import Certificate, Nginx


def with_trawl(url, authority, folder):
    run = measure([BIN / "trawl", "crawl", url, "--dir", "crawl", "--download", ".", "--ca-file",
                   authority], folder)
    return run, json_lines(trawl("export", "--dir", folder / "crawl").stdout)[0]["sha256"]


def with_curl(url, authority, folder):
    run = measure(["sh", "-c", 'curl -sS --cacert "$1" -o file "$0" && sha256sum file', url,
                   authority], folder)
    return run, (folder / "log").read_text().split()[0]


def compare(url, authority, folder, times):
    runs, digests = {with_trawl: [], with_curl: []}, set()
    for fetch in [*runs] * times:
        (folder / "run").mkdir()
        run, digest = fetch(url, authority, folder / "run")
        shutil.rmtree(folder / "run")
        runs[fetch].append(run)
        digests.add(digest)
    assert len(digests) == 1
    ours, theirs = ([run.seconds for run in each] for each in runs.values())
    print(f"  seconds: Trawl {spread(ours, '.1f')}, curl and sha256sum {spread(theirs, '.1f')}")
    ratio = statistics.median(ours) / statistics.median(theirs)
    print(f"  time as a share of theirs: {verdict(ratio, '.2f', at_most=1.25)}")
    largest = max(max(run.peaks.values()) for run in runs[with_trawl])
    print(f"  MB of the largest process: {verdict(largest, '.0f', at_most=50)}")
    print(f"  MB of all, with Redis: {max(run.megabytes for run in runs[with_trawl]):.0f}")


def main():
    args = options(__doc__, times=3, megabytes=5120)
    with scratch() as folder:
        certificate, block = Certificate(folder), os.urandom(1 << 20)
        with open(folder / "large.bin", "wb") as file:
            file.writelines([block] * args.megabytes)
        for flags in ("", "ssl http2"):
            nginx = Nginx(folder, folder, flags=flags, extra=certificate.for_nginx(), logged=False)
            try:
                print(f"{args.megabytes} MB, {flags or 'plain'}: median (least-most) of "
                      f"{args.times}")
                compare(nginx.url("/large.bin"), certificate.path, folder, args.times)
            finally:
                nginx.stop()


if __name__ == "__main__":
    main()
