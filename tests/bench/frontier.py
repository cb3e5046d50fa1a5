"""A frontier of 20 million URLs on 10,000 hosts: the memory of Redis and of the daemons, and the
speed against a crawl whose frontier fits in Redis."""

import contextlib
import time

from harness import loopback, options, peak_megabytes, scratch, verdict

from bridges import DelayServer
from fleet import Fleet, eventually
from postgres import Postgres

AT_ONCE = 20000
ROLES = ("fetcher", "parser", "updater")


def fill(fleet, urls, first, last):
    for start in range(first, last, AT_ONCE):
        fleet.push(*map(urls, range(start, min(start + AT_ONCE, last))))
        eventually(lambda: fleet.redis.llen("trawl:fetch") <= AT_ONCE, timeout=600)
    eventually(lambda: fleet.count("admitted") == last, timeout=600)


def pages_a_second(fleet, first, last):
    marks = []
    for done in (first, last):
        while (count := fleet.count("done")) < done:
            time.sleep(0.1)
        marks.append((count, time.monotonic()))
    return (marks[1][0] - marks[0][0]) / (marks[1][1] - marks[0][1])


def run(store, urls, count, first, last):
    """Returns the speed between two counts of pages done, and Redis's peak in MB."""
    with scratch() as folder:
        fleet = Fleet(folder)
        fleet.store = store or fleet.store
        try:
            fleet.config(delay=0, ip_connections="none", ip_rate="none")
            fleet.trawl("pause")
            daemons, began = fleet.start_all(), time.monotonic()

            def report(when):
                peaks = ", ".join(f"{role} {peak_megabytes(daemon.pid):.0f}"
                                  for role, daemon in zip(ROLES, daemons))
                print(f"  {when}, after {time.monotonic() - began:.0f} s: "
                      f"{fleet.status()['overflow']:,} in the store; MB: {peaks}", flush=True)

            for start, end in ((0, count // 10), (count // 10, count)):
                fill(fleet, urls, start, end)
                report(f"{end:,} waiting")
            fleet.trawl("resume")
            speed = pages_a_second(fleet, first, last)
            report(f"{last:,} done")
            return speed, fleet.redis.info("memory")["used_memory_peak"] / 2 ** 20
        finally:
            fleet.close()


def main():
    args = options(__doc__, urls=20_000_000, hosts=10_000, store="sqlite")
    hosts = loopback(args.hosts)
    server = DelayServer("--hosts", args.hosts // 2)  # One would need too many open files.
    other = DelayServer("--first", 1 + args.hosts // 2, "--hosts", args.hosts - args.hosts // 2)
    with Postgres() as postgres, contextlib.ExitStack() as stack:
        stack.callback(server.stop)
        stack.callback(other.stop)

        def urls(in_a_row):
            def url(n):
                host = n // in_a_row % args.hosts
                port = (server if host < args.hosts // 2 else other).port
                return f"http://{hosts[host]}:{port}/products/garden/{n:08}.html"
            return url

        def store():
            return postgres.new_database() if args.store == "postgresql" else None

        print("All in Redis")
        usual, _ = run(store(), urls(19), 19 * args.hosts, 3 * args.hosts, 13 * args.hosts)
        print("With an overflow")
        # By the first count, every host is being refilled from the store.
        speed, megabytes = run(store(), urls(50), args.urls, 28 * args.hosts, 38 * args.hosts)
    print(f"Redis's peak, in MB: {verdict(megabytes, '.0f', at_most=400)}")
    print(f"Pages a second, {speed:,.0f} against {usual:,.0f}: "
          f"{verdict(speed / usual, '.2f', at_least=0.85)}")


if __name__ == "__main__":
    main()
