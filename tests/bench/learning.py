"""What `learn-traps` costs on sites that have no traps."""

import statistics
import subprocess

from harness import loopback, measure, options, scratch, verdict

from fleet import BIN, json_lines
from manuals import POSTGRESQL, PYTHON
from servers import Nginx


def crawl(seeds, learns):
    """Returns the CPU seconds, and how many links were put off as traps."""
    with scratch() as folder:
        run = measure([BIN / "trawl", "crawl", *seeds, "--dir", "crawl", "--delay", 0,
                       "--host-connections", 8, "--learn-traps", learns], folder)
        links = json_lines(subprocess.check_output(
            [BIN / "trawl", "export", "--dir", folder / "crawl", "--deferred"], text=True))
    return run.cpu_seconds, sum(link["reason"] == "trap" for link in links)


def main():
    args = options(__doc__, times=21)
    hosts = loopback(10)
    for name, root in {"PostgreSQL": POSTGRESQL, "Python": PYTHON}.items():
        with scratch() as folder:
            nginx = Nginx(folder, root, hosts, logged=False)
            seeds = [nginx.url("/index.html", host) for host in hosts]
            try:
                pairs = [(crawl(seeds, "on"), crawl(seeds, "off")) for _ in range(args.times)]
            finally:
                nginx.stop()
        ratio = statistics.median(on[0] / off[0] for on, off in pairs)
        put_off = max(on[1] for on, _ in pairs)
        print(f"{name} manual, median of {args.times} pairs: CPU on / off "
              f"{verdict(ratio, '.3f', at_most=1.05)}; links put off "
              f"{verdict(put_off, 'd', at_most=0)}", flush=True)


if __name__ == "__main__":
    main()
