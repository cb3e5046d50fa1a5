"""Runs Trawl and its peers in turn on real manuals, each served as ten hosts."""

import statistics
from functools import partial

from harness import loopback, options, scratch, spread, verdict

import contenders as run
from manuals import POSTGRESQL, PYTHON, gzipped_copy, pages_of
from servers import Certificate, Nginx

HOSTS = loopback(10)
ALL = {"Trawl": run.run_trawl, "wget2": run.run_wget2, "wget": run.run_wget,
       "Scrapy": run.run_scrapy}

# spider-rs follows no link on the PostgreSQL manual, and misses a few pages of the other. Its rate
# is that of the pages which it got.
INEXACT = {"spider-rs": run.run_spider_rs}

# The site, the contenders, and how many times a peer's speed Trawl's is to be. Trawl has
# its best of 8, 16, 32 and 64 connections a host, and wget2 of 4, 10 and 20 threads.
WORKS = {
    "postgresql": (POSTGRESQL, {**ALL, "Trawl/8": partial(run.run_trawl, connections=8)},
                   {"wget2": 1.4, "Scrapy": 30}),
    "python": (PYTHON, {**ALL, **INEXACT, "Trawl": partial(run.run_trawl, connections=8),
                        "wget2": partial(run.run_wget2, threads=4)}, {"wget2": 2.2, "Scrapy": 100}),
    "https": (POSTGRESQL, {"Trawl": partial(run.run_trawl, connections=8),
                           "wget2": partial(run.run_wget2, threads=20)}, {"wget2": 1.4}),
    "fields": (POSTGRESQL, {"Trawl": run.run_trawl_with_fields,
                            "Scrapy": run.run_scrapy_with_fields}, {"Scrapy": 10}),
}


def race(contenders, nginx, names, authority, times):
    """Returns the runs of each contender, and wrk's rates."""
    seeds = [nginx.url("/index.html", host) for host in HOSTS]
    pages = {nginx.url("/" + name, host) for name in names for host in HOSTS}
    runs, floor, first = {name: [] for name in contenders}, [], None
    for _ in range(times):
        for name, contend in contenders.items():
            with scratch() as folder:
                measured, got = contend(folder, seeds, authority)
            first, measured.pages = first or got, len(got.keys() & pages)
            if name not in INEXACT:
                assert got.keys() == pages, f"{name} differs in {sorted(got.keys() ^ pages)[:5]}"
                assert got == first, f"{name} got other values"
            runs[name].append(measured)
        with scratch() as folder:
            floor.append(run.wrk_rate(folder, nginx.url(), names, with_gzip=bool(authority)))
    return runs, floor


def report(runs, floor, targets):
    speeds = {}
    for name, own in runs.items():
        rates = [each.pages / each.seconds for each in own]
        costs = [each.cpu_seconds / each.pages * 1e6 for each in own]
        speeds[name] = statistics.median(rates)
        print(f"  {name:7} {spread(rates, ',.0f')} pages/s, {spread(costs, ',.0f')} µs CPU a page, "
              f"{spread([each.megabytes for each in own], '.0f')} MB, {own[0].pages:,} pages")
    print(f"  wrk     {spread(floor, ',.0f')} requests/s")
    for name in list(speeds)[1:]:
        ratio = speeds["Trawl"] / speeds[name]
        print(f"  Trawl / {name}: " + (verdict(ratio, ".2f", at_least=targets[name])
                                       if name in targets else f"{ratio:.2f}"), flush=True)


def serve(work, root, folder):
    if work != "https":
        return Nginx(folder, root, HOSTS, logged=False), None
    certificate = Certificate(folder, ",".join(f"IP:{host},DNS:{host}" for host in HOSTS))
    return Nginx(folder, gzipped_copy(root, folder / "site"), HOSTS, "ssl", logged=False,
                 extra=f"gzip_static on; {certificate.for_nginx()}"), certificate.path


def main():
    args = options(__doc__, works=",".join(WORKS), without="")
    for work in args.works.split(","):
        root, contenders, targets = WORKS[work]
        contenders = {name: contend for name, contend in contenders.items()
                      if name not in args.without.split(",")}
        names = pages_of(root)
        size = statistics.mean((root / name).stat().st_size for name in names)
        print(f"{work}: {len(names) * len(HOSTS):,} pages of {size / 1000:.0f} KB; median "
              f"(least-most) of {args.times}", flush=True)
        with scratch() as folder:
            nginx, authority = serve(work, root, folder)
            try:
                runs, floor = race(contenders, nginx, names, authority, args.times)
            finally:
                nginx.stop()
        report(runs, floor, targets)


if __name__ == "__main__":
    main()
