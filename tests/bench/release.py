"""Runs this Trawl and release 0.1.0 in turn: on a polite crawl, and on some at full speed.

`--against COMMIT` takes the place of the release, and then the targets do not apply.
"""

import statistics
import subprocess

from harness import cpu_seconds, loopback, measure, options, scratch, spread, verdict

from contenders import FIELDS
from fleet import BIN, BUILD, ROOT, Fleet, json_lines
from manuals import POSTGRESQL, pages_of
from servers import Nginx

RELEASE = "cdcd9a7"
FAST, ALL_PAGES = ["--delay", 0, "--host-connections", 32], len(pages_of(POSTGRESQL))

# Hosts, flags, pages of each host, and the most CPU a page as a share of the release's.
WORKS = {
    "polite": (250, ["--max-host-pages", 40], 40, 0.5),
    "fast": (10, FAST, ALL_PAGES, 1),
    "fields": (10, [*FAST, *(f"--field={field}" for field in FIELDS)], ALL_PAGES, 0.6),
    "markdown": (10, [*FAST, "--keep", "markdown"], ALL_PAGES, 0.6),
}


def build_release(commit):
    source = BUILD / commit
    if not (source / "build/bin/trawl").exists():
        source.mkdir(exist_ok=True)
        archive = subprocess.check_output(["git", "-C", ROOT, "archive", commit])
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        for step in (["-B", "build", "-DCMAKE_BUILD_TYPE=Release"], ["--build", "build", "-j2"]):
            subprocess.run(["cmake", *step], cwd=source, check=True, stdout=subprocess.DEVNULL)
    return source / "build/bin/trawl"


def crawl(program, seeds, flags, pages):
    with scratch() as folder:
        run = measure([program, "crawl", *seeds, "--dir", "crawl", *flags], folder)
        records = json_lines(subprocess.check_output(
            [program, "export", "--dir", folder / "crawl", "--status", "200"], text=True))
    assert len(records) == pages, f"{program} got {len(records)} of {pages} pages"
    return run


def redis_us_in_a_fleet(program, seeds):
    """A fleet's daemons share no memory, so every body passes through Redis."""
    with scratch() as folder:
        fleet = Fleet(folder)

        def run(command, *arguments):
            subprocess.run([program, command, *fleet.flags(), *arguments], check=True,
                           capture_output=True)

        try:
            run("config", "delay=0", "host-connections=32")
            for role, *own in (("fetcher", "--allow-net", "127.0.0.0/8"), ("parser",),
                               ("updater", "--store", fleet.store)):
                fleet.spawn([f"{program}-{role}", *fleet.flags(), *own])
            before = cpu_seconds(fleet.server.process.pid)
            run("push", *seeds)
            run("wait")
            return (cpu_seconds(fleet.server.process.pid) - before) / fleet.count("done") * 1e6
        finally:
            fleet.close()


def compare_fleets(programs, seeds, times):
    costs = list(zip(*([redis_us_in_a_fleet(program, seeds) for program in programs.values()]
                       for _ in range(times))))
    now, then = map(statistics.median, costs)
    print(f"  Redis in a fleet, {spread(costs[0], '.0f')} against {spread(costs[1], '.0f')} µs CPU "
          f"a page: {verdict(now / then, '.2f', at_most=0.5)}")


def main():
    args = options(__doc__, works=",".join(WORKS), against=RELEASE)
    programs = {"now": BIN / "trawl", args.against: build_release(args.against)}
    for work in args.works.split(","):
        count, flags, each, target = WORKS[work]
        hosts, pages, runs = loopback(count), count * each, {name: [] for name in programs}
        with scratch() as folder:
            nginx = Nginx(folder, POSTGRESQL, hosts, logged=False)
            seeds = [nginx.url("/index.html", host) for host in hosts]
            try:
                for _ in range(args.times):
                    for name, program in programs.items():
                        runs[name].append(crawl(program, seeds, flags, pages))
                if work == "fast" and args.against == RELEASE:
                    compare_fleets(programs, seeds, args.times)
            finally:
                nginx.stop()
        print(f"{work}: {pages:,} pages on {count} hosts; median (least-most) of {args.times}")
        costs = {name: [run.cpu_seconds / pages * 1e6 for run in runs[name]] for name in runs}
        for name in programs:
            print(f"  {name:6} {spread([pages / run.seconds for run in runs[name]], ',.0f')} "
                  f"pages/s, {spread(costs[name], ',.0f')} µs CPU a page, "
                  f"{spread([run.megabytes for run in runs[name]], '.0f')} MB")
        ratio = statistics.median(costs["now"]) / statistics.median(costs[args.against])
        is_release = args.against == RELEASE
        result = verdict(ratio, ".2f", at_most=target) if is_release else f"{ratio:.2f}"
        print(f"  CPU a page, now / {args.against}: {result}", flush=True)
        if work == "fast" and is_release:
            now, then = (statistics.median(run.megabytes for run in own) for own in runs.values())
            print(f"  memory, now / {RELEASE}: {verdict(now / then, '.2f', at_most=0.7)}")


if __name__ == "__main__":
    main()
