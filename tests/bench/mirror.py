"""Mirrors real manuals, each served as ten hosts, with Trawl and with wget2 -m -p -k in turn."""

import statistics
from functools import partial

from harness import loopback, measure, options, scratch, spread, verdict

from fleet import BIN
from manuals import POSTGRESQL, PYTHON, pages_of
from servers import Nginx


def run_trawl(folder, seeds, connections):
    return measure([BIN / "trawl", "crawl", *seeds, "--dir", "crawl", "--delay", "0",
                    "--host-connections", connections, "--mirror", "out"], folder)


def run_wget2(folder, seeds, threads):
    """Exit 8 means that a link was broken."""
    return measure(["wget2", "-m", "-p", "-k", "--quiet", "--directory-prefix=out", "--no-hsts",
                    f"--max-threads={threads}", *seeds], folder, codes=(0, 8))


# Each has the settings that peers.py found best for that manual.
WORKS = {
    "postgresql": (POSTGRESQL, {"Trawl": partial(run_trawl, connections=32),
                                "wget2": partial(run_wget2, threads=10)}),
    "python": (PYTHON, {"Trawl": partial(run_trawl, connections=8),
                        "wget2": partial(run_wget2, threads=4)}),
}


def race(contenders, seeds, names, times):
    """Returns the runs of each contender, and how many files it wrote."""
    runs, files = {name: [] for name in contenders}, {}
    for _ in range(times):
        for name, contend in contenders.items():
            with scratch() as folder:
                runs[name].append(contend(folder, seeds))
                hosts = [path for path in (folder / "out").iterdir() if path.is_dir()]
                missing = [page for host in hosts for page in names if not (host / page).is_file()]
                assert (len(hosts), missing[:5]) == (len(seeds), []), f"{name} lacks pages"
                files[name] = sum(path.is_file() for host in hosts for path in host.rglob("*"))
    return runs, files


def report(runs, files):
    for name, own in runs.items():
        print(f"  {name:7} {spread([each.seconds for each in own], '.2f')} s, "
              f"{spread([each.cpu_seconds for each in own], '.2f')} s CPU, "
              f"{spread([each.megabytes for each in own], '.0f')} MB, {files[name]:,} files")
    seconds = {name: statistics.median(each.seconds for each in own) for name, own in runs.items()}
    print("  Trawl's speed / wget2's:",
          verdict(seconds["wget2"] / seconds["Trawl"], ".2f", at_least=1), flush=True)


def main():
    args = options(__doc__, works=",".join(WORKS), hosts=10)
    hosts = loopback(args.hosts)
    for work in args.works.split(","):
        root, contenders = WORKS[work]
        names = pages_of(root)
        print(f"{work}: {len(names) * len(hosts):,} pages; median (least-most) of {args.times}",
              flush=True)
        with scratch() as folder:
            nginx = Nginx(folder, root, hosts, logged=False)
            try:
                seeds = [nginx.url("/index.html", host) for host in hosts]
                runs, files = race(contenders, seeds, names, args.times)
            finally:
                nginx.stop()
        report(runs, files)


if __name__ == "__main__":
    main()
