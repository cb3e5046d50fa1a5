"""A million items on 20,000 listing pages, which shift by one place between two rounds."""

import contextlib
import csv
import random
import sys
import time

from harness import measure, options, peak_megabytes, scratch

from fleet import BIN, Fleet
from postgres import Postgres
from scenarios.catalogue import RULES
from sites import Site, answer

PER_PAGE = 50


def listing(stock):
    def serve(request):
        if not request.target.startswith("/list/"):
            return None
        first = int(request.target[6:]) * PER_PAGE
        return answer("<html lang=en><title>Stock</title><ul>" + "".join(
            f"<li data-sku=s{n}><a>Garden lamp {n}</a><b>${cents / 100:,.2f}</b>"
            for n, cents in stock[first:first + PER_PAGE]))
    return serve


def shift(stock):
    """Drops the first item, adds one at the end, and changes 1% of the prices."""
    expected = {(f"s{stock.pop(0)[0]}", "gone")}
    for place in random.Random(1).sample(range(len(stock)), len(stock) // 100):
        stock[place] = (stock[place][0], stock[place][1] + 100)
        expected.add((f"s{stock[place][0]}", "changed"))
    stock.append((len(stock) + 1, 500))
    return expected | {(f"s{len(stock)}", "new")}


def export(fleet, folder, name, *flags):
    run = measure([BIN / "trawl", "export", "--store", fleet.store, "-o", folder / name, *flags],
                  folder)
    print(f"{name}: {run.seconds:.1f} s, {sum(run.peaks.values()):.0f} MB")
    if name.endswith(".csv"):
        with open(folder / name, newline="") as file:
            return [(row["sku"], row.get("change")) for row in csv.DictReader(file)]


def run_round(name, fleet, start):
    began = time.monotonic()
    start()
    fleet.wait(timeout=1800)
    print(f"{name} round: {time.monotonic() - began:.0f} s", flush=True)


def main():
    args = options(__doc__, items=1_000_000, store="sqlite")
    stock = [(n, 100_000 + n % 90_000) for n in range(args.items)]
    with scratch() as folder, contextlib.ExitStack() as stack:
        site, fleet = Site({"*": listing(stock)}), Fleet(folder)
        stack.callback(site.stop)
        stack.callback(fleet.close)
        if args.store == "postgresql":
            fleet.store = stack.enter_context(Postgres()).new_database()
        (folder / "crawl.yaml").write_text(RULES)
        fleet.config("--file", folder / "crawl.yaml", delay=0, host_connections=8, follow="off")
        daemons = fleet.start_all()
        run_round("first", fleet, lambda: fleet.push(
            *(site.url(f"/list/{n}") for n in range(args.items // PER_PAGE))))
        expected = shift(stock)
        run_round("second", fleet, lambda: fleet.trawl("recrawl"))
        print("peak MB of fetcher, parser and updater:",
              ", ".join(f"{peak_megabytes(daemon.pid):.0f}" for daemon in daemons))
        export(fleet, folder, "all.xlsx")
        if sorted(sku for sku, _ in export(fleet, folder, "all.csv")) != sorted(
                f"s{n}" for n, _ in stock):
            sys.exit("the export does not have each item once")
        if sorted(export(fleet, folder, "changes.csv", "--changed")) != sorted(expected):
            sys.exit("the export does not name exactly the items that differ")
        print(f"the export names exactly the {len(expected):,} items that differ")


if __name__ == "__main__":
    main()
