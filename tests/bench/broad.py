"""What a page costs in a broad crawl over TLS, in which each host gives only a few pages."""

from harness import loopback, options, peak_megabytes, scratch

from fleet import Fleet
from fleet_costs import describe, run_jobs, start_daemons
from manuals import POSTGRESQL, pages_of
from servers import Certificate, Nginx


def main():
    args = options(__doc__, times=3, hosts=1000, pages=4)
    hosts, names = loopback(args.hosts), sorted(pages_of(POSTGRESQL))
    with scratch() as served:
        certificate = Certificate(served, ",".join(f"IP:{host}" for host in hosts))
        nginx = Nginx(served, POSTGRESQL, hosts, "ssl", certificate.for_nginx(), logged=False)
        jobs = [nginx.url("/" + names[(number * args.pages + page) % len(names)], host)
                for number, host in enumerate(hosts) for page in range(args.pages)]
        try:
            for _ in range(args.times):
                with scratch() as folder:
                    fleet = Fleet(folder)
                    try:
                        fleet.config(follow="off")
                        pids = start_daemons(fleet, fetcher_args=["--ca-file", certificate.path])
                        print(f"{len(hosts):,} hosts: {describe(*run_jobs(fleet, jobs, pids))}; "
                              f"fetcher {peak_megabytes(pids['fetcher'][0]):.0f} MB", flush=True)
                    finally:
                        fleet.close()
        finally:
            nginx.stop()


if __name__ == "__main__":
    main()
