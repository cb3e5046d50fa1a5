"""20,000 pages on 20 hosts that are down for up to three minutes at a time, under a max-frontier of
500, with killed daemons and with Redis wiped once."""

import argparse

from harness import scratch

from scenarios.outages import crawl_through_bad_days
from postgres import Postgres


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--store", choices=["sqlite", "postgresql"], default="postgresql")
    args = parser.parse_args()
    with scratch() as folder, Postgres() as postgres:
        store = postgres.new_database() if args.store == "postgresql" else None
        print(crawl_through_bad_days(folder, store, hosts=20, pages=20000, outages=30, longest=180,
                                     kills=30, seed=args.seed))


if __name__ == "__main__":
    main()
