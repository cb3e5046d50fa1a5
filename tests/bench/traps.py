"""Requests for each real page, on sites with traps whose real pages are known.

The sites are named by `--sites`, with commas between. `--peers 0` leaves out wget2 and Scrapy.
"""

import subprocess
import time
from pathlib import Path

from contenders import wget_flags
from harness import options, scratch, verdict

from fleet import BIN
from scenarios import programs, traps
from sites import Site

PROGRAMS = [programs.MediaWiki, programs.DokuWiki, programs.Cgit, programs.Gitweb, programs.Hgweb,
            programs.Fossil]
SPIDER = Path(__file__).resolve().with_name("any_link_spider.py")
LONGEST_CRAWL_S = 1800


def trawl_command(url, flags):
    return [BIN / "trawl", "crawl", url, "--dir", "crawl", "--delay", "0", *flags]


def wget2_command(url, flags):
    return ["wget2", *wget_flags(None), "--no-hsts", "--max-threads=2",
            *(["--robots=off"] if flags else []), url]


def scrapy_command(url, flags):
    return ["/usr/bin/python3", "-m", "scrapy", "runspider", SPIDER, "-a", f"seed={url}"]


def count(made, command, most, is_shown=False):
    """Returns the requests, the real pages among them, and the exit code. The crawler is stopped
    after `most` requests."""
    site = Site({"*": lambda request: made if len(site.requests) <= most else None})
    deadline = time.monotonic() + LONGEST_CRAWL_S
    with scratch() as folder, open(folder / "said", "w+") as said:
        with subprocess.Popen(command(site.url(made.seed), getattr(made, "flags", [])), cwd=folder,
                              stdout=subprocess.DEVNULL, stderr=said) as done:
            while done.poll() is None and len(site.requests) < most and time.monotonic() < deadline:
                time.sleep(0.1)
            done.terminate()
        if is_shown:
            print((folder / "said").read_text(), *site.targets(), sep="\n")
    site.stop()
    found = {made.name_of(target) for target in site.targets()[:most]} & made.real
    return len(site.got()), len(found), done.returncode


def describe(made, requests, found, most):
    ratio = min(requests, most) / len(made.real)
    return (f"{found} of {len(made.real)} real pages, " +
            (f"stopped at {most} requests, over {ratio:.1f} each" if requests >= most
             else f"{requests} requests, {ratio:.2f} each"))


def main():
    args = options(__doc__, sites="", peers=1, most=5000, show=0)
    wanted = [kind for kind in traps.SITES + PROGRAMS
              if not args.sites or kind.__name__ in args.sites.split(",")]
    for kind in (kind for kind in wanted if kind in traps.SITES):
        made = kind(5000 if kind is traps.Catalogue else 500)
        requests, found, code = count(made, trawl_command, 4 * args.most, args.show)
        print(f"{kind.__name__}: {found} of {len(made.real)} real pages, exit {code}, {requests} "
              f"requests, each {verdict(requests / len(made.real), '.2f', at_most=2)}", flush=True)
    for kind in (kind for kind in wanted if kind in PROGRAMS):
        with scratch() as folder:
            made = kind(folder)
            try:
                for command in [trawl_command, wget2_command, scrapy_command][:1 + 2 * args.peers]:
                    most = args.most * (4 if command is trawl_command else 1)
                    requests, found, code = count(made, command, most, args.show)
                    print(f"{kind.__name__}, {command.__name__.partition('_')[0]}: "
                          f"{describe(made, requests, found, most)}, exit {code}", flush=True)
            finally:
                made.stop()


if __name__ == "__main__":
    main()
