"""Measures the dashboard's table of results at a million rows, in SQLite and in PostgreSQL.

    tests/bench/run results_table [--rows N] [--plans]

The rows are written by SQL into a store that an updater has made. Each has a title, two fields and
2 KB of text. Each time is of whole HTTP requests to `trawl serve`.
"""

import argparse
import contextlib
import sqlite3
import statistics
import time
from urllib.parse import urlencode

from harness import scratch

from bridges import Bridge
from fleet import Fleet
from postgres import Postgres

RUNS = 5
TEXT = " ".join(f"word{n * 7919 % 1000}" for n in range(250))
FILL = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})
    INSERT INTO pages (seq, url, row_key, round, status, title, change, fetched_at, text, fields)
    SELECT i, 'https://shop.example/p/' || i, 0, 1, 200, 'Item ' || i,
        CASE WHEN i % 100 = 0 THEN 'changed' ELSE 'unchanged' END, '2027-01-02T03:00:00.000Z',
        '{text}', CAST('{{"sku":"s' || i || '","price":19.90}}' AS {json}) FROM n"""

# The shapes of the queries in common/store/results.c.
QUERIES = [
    "SELECT max(seq) FROM pages WHERE seq < 9000",
    "SELECT url FROM pages WHERE seq BETWEEN 4001 AND 9000 AND title LIKE '%x%'"
    " ORDER BY seq DESC LIMIT 50",
    "SELECT url FROM pages WHERE url = 'https://shop.example/p/1' AND row_key = 0",
    "SELECT 1 WHERE EXISTS (SELECT 1 FROM pages WHERE url >= 'http://a/' AND url < 'http://a0')",
]


def timed_ms(bridge, path):
    began = time.monotonic()
    answer = bridge.get(path)
    assert answer.status == 200, answer.text
    return answer.json, 1000 * (time.monotonic() - began)


def fill_page(bridge, query):
    """Asks as the dashboard does. Returns the time in all, and that of the longest request."""
    times, rows, before = [], 0, query.get("before", "")
    while before is not None and rows < 50:
        answer, ms = timed_ms(bridge, "/results?" + urlencode({**query, "before": before}))
        times.append(ms)
        rows, before = rows + len(answer["rows"]), None if answer["exact"] else answer["next"]
    return sum(times), max(times)


def measure(fleet, rows):
    bridge = Bridge(fleet, "--store", fleet.store)
    print(f"  {'':32}{'in all':>10}{'longest request':>18}")
    for label, query in {
        "the newest page": {},
        "the oldest page": {"before": 51},
        "changed, one row in 100": {"show": "changed"},
        "the oldest row, by its URL": {"search": "https://shop.example/p/1"},
        "a search with many matches": {"search": "item"},
        "a search with none": {"search": "absent"},
        "the same, in the text too": {"search": "absent", "in": "text"},
    }.items():
        runs = [fill_page(bridge, query) for _ in range(RUNS)]
        whole, longest = map(statistics.median, zip(*runs))
        print(f"  {label:32}{whole:7.0f} ms{longest:15.0f} ms")
    opening = [timed_ms(bridge, f"/result?row={rows // 2}")[1] for _ in range(RUNS)]
    print(f"  {'opening one page':32}{statistics.median(opening):7.0f} ms")


def fill_sqlite(fleet, options):
    with contextlib.closing(sqlite3.connect(fleet.store)) as store:
        store.executescript(FILL.format(rows=options.rows, text=TEXT, json="text"))
        for query in QUERIES if options.plans else []:
            print(" ", [step[3] for step in store.execute("EXPLAIN QUERY PLAN " + query)])


def fill_postgres(fleet, options, postgres):
    postgres.sql(FILL.format(rows=options.rows, text=TEXT, json="json"), fleet.store)
    for query in QUERIES if options.plans else []:
        steps = postgres.sql("SET enable_seqscan = off; SET enable_bitmapscan = off;"
                             " EXPLAIN (COSTS OFF) " + query, fleet.store)
        print(" ", [step.strip() for step in steps if "Scan" in step or "Sort" in step])


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--rows", type=int, default=1000000)
    parser.add_argument("--plans", action="store_true", help="print the queries' plans")
    options = parser.parse_args()
    for kind in "SQLite", "PostgreSQL":
        with scratch() as folder, contextlib.ExitStack() as stack:
            postgres = stack.enter_context(Postgres()) if kind == "PostgreSQL" else None
            fleet = Fleet(folder)
            stack.callback(fleet.close)
            fleet.store = postgres.new_database() if postgres else fleet.store
            fleet.start_all()
            print(f"{kind}, {options.rows} rows; medians of {RUNS} runs")
            if postgres:
                fill_postgres(fleet, options, postgres)
            else:
                fill_sqlite(fleet, options)
            measure(fleet, options.rows)


if __name__ == "__main__":
    main()
