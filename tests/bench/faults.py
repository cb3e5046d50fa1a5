"""Two crawls fetch 20,000 pages from shared hosts, through kills, freezes and Redis restarts."""

import argparse

from harness import scratch

from scenarios.chaos import crawl_through_storm
from postgres import Postgres


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    with scratch() as folder, Postgres() as postgres:
        print(crawl_through_storm(folder, postgres.new_database(), pages=20000, faults=195,
                                  restarts=5, seed=seed))


if __name__ == "__main__":
    main()
