"""What a page costs four updaters and PostgreSQL, in an empty store and in one of many rows.

SQL copies the first crawl's rows under other URLs, which is much quicker than crawling them.
"""

from harness import loopback, options, scratch

from fleet import Fleet
from fleet_costs import describe, run_jobs, start_daemons
from manuals import POSTGRESQL
from postgres import Postgres
from servers import Nginx

HOSTS_A_CRAWL = 40
SERVER_SETTINGS = {"shared_buffers": "2GB", "max_wal_size": "8GB"}
OWN_COLUMNS = "'seq', 'url', 'url_sha256', 'body_digest', 'duplicate_of'"


def fill(server, url, rows):
    [others] = server.sql("SELECT string_agg(quote_ident(column_name), ', ') "
                          "FROM information_schema.columns WHERE table_name = 'pages' "
                          f"AND column_name NOT IN ({OWN_COLUMNS})", url)
    crawled, last = map(int, server.sql("SELECT count(*), max(seq) FROM pages", url)[0].split("|"))
    for copy in range(rows // crawled):
        other_url = f"replace(url, '://', '://copy{copy}.')"
        server.sql(f"INSERT INTO pages (url, url_sha256, body_digest, {others}) "
                   f"SELECT {other_url}, sha256(convert_to({other_url}, 'UTF8')), "
                   f"hashtextextended({other_url}, 0), {others} FROM pages WHERE seq <= {last}",
                   url)
    server.sql("ANALYZE", url)
    server.sql("CHECKPOINT", url)


def crawl(server, url, seeds):
    [rows] = server.sql("SELECT count(*) FROM pages", url) if server.sql(
        "SELECT 1 FROM pg_tables WHERE tablename = 'pages'", url) else [0]
    with scratch() as folder:
        fleet = Fleet(folder, name=f"after{rows}")
        fleet.store = url
        try:
            fleet.config(delay=0, host_connections=8)
            pids = start_daemons(fleet, updaters=4)
            pids["PostgreSQL"] = [int((server.data / "postmaster.pid").read_text().split()[0])]
            print(f"{int(rows):,} rows before: {describe(*run_jobs(fleet, seeds, pids))}",
                  flush=True)
        finally:
            fleet.close()


def main():
    args, hosts = options(__doc__, rows=10_000_000), loopback(2 * HOSTS_A_CRAWL)
    with scratch() as served, Postgres() as server:
        for name, value in SERVER_SETTINGS.items():
            server.sql(f"ALTER SYSTEM SET {name} = '{value}'")
        server.stop()
        server.start()
        url, nginx = server.new_database(), Nginx(served, POSTGRESQL, hosts, logged=False)
        seeds = [nginx.url("/index.html", host) for host in hosts]
        try:
            crawl(server, url, seeds[:HOSTS_A_CRAWL])
            fill(server, url, args.rows)
            crawl(server, url, seeds[HOSTS_A_CRAWL:])
        finally:
            nginx.stop()
        [size] = server.sql("SELECT pg_total_relation_size('pages') / count(*) FROM pages", url)
        print(f"{size} bytes a row, with the indexes")


if __name__ == "__main__":
    main()
