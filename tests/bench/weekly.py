"""Crawls 1.2 million pages of one host, changes 1% of them, and crawls them again."""

import argparse

from harness import scratch

from scenarios.refresh import refresh


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_200_000)
    pages = parser.parse_args().pages
    with scratch() as folder:
        figures = refresh(folder, pages)
    print(f"{pages:,} URLs pushed in {figures['push_seconds']:.1f} s")
    for name in ("first", "second"):
        week = figures[name]
        print(f"{name} round: {week.requests:,} requests in {week.seconds:.0f} s "
              f"({week.requests / week.seconds:,.0f}/s), {week.bytes / 2**20:,.0f} MB, "
              f"{week.reused:.3%} on a reused connection, "
              f"last tenth at {week.slowdown:.0%} of the first's speed")
    print(f"the second moved {figures['second'].bytes / figures['first'].bytes:.1%} of the bytes")
    print(f"the export names exactly the {figures['changes']:,} changed, new and gone pages")
    print("peak memory:", ", ".join(f"{n} {mb:.0f} MB" for n, mb in figures["megabytes"].items()))
    print(f"store: {figures['store_megabytes']:,.0f} MB")


if __name__ == "__main__":
    main()
