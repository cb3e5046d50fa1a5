"""What a page costs each process of a fleet, for the benchmarks that docs/sizing.md rests on."""

import contextlib
import os
import time
from pathlib import Path

from fleet import descendants


def family_seconds(pid):
    """The CPU of a process and its children, those that have ended included."""
    ticks = 0
    for each in [pid, *descendants(pid)]:
        with contextlib.suppress(OSError):
            stat = Path(f"/proc/{each}/stat").read_text()
            ticks += sum(map(int, stat.rpartition(")")[2].split()[11:15]))
    return ticks / os.sysconf("SC_CLK_TCK")


def start_daemons(fleet, updaters=1, fetcher_args=()):
    """Returns the ids of the fleet's processes, by role."""
    fetcher, parser, *others = fleet.start_all(updaters=updaters, fetcher_args=fetcher_args)
    return {"Redis": [fleet.server.process.pid], "fetcher": [fetcher.pid], "parser": [parser.pid],
            "updaters": [each.pid for each in others]}


def run_jobs(fleet, jobs, pids):
    """Returns the pages that the jobs led to, the seconds, and each role's µs of CPU a page."""
    def spent():
        return {role: sum(map(family_seconds, own)) for role, own in pids.items()}

    before, done, began = spent(), fleet.count("done"), time.monotonic()
    fleet.push(*jobs)
    fleet.wait(timeout=1800)
    seconds, pages = time.monotonic() - began, fleet.count("done") - done
    assert not fleet.status()["tallies"].get("error"), "pages have failed"
    return pages, seconds, {role: (now - before[role]) / pages * 1e6
                            for role, now in spent().items()}


def describe(pages, seconds, costs):
    return (f"{pages:,} pages, {pages / seconds:,.0f} a second; µs CPU a page: " +
            ", ".join(f"{role} {us:,.0f}" for role, us in costs.items()))
