"""What a page costs each part of a fleet on one Redis and on three masters, and how evenly."""

from harness import cpu_seconds, loopback, options, scratch

from fleet import Fleet
from manuals import POSTGRESQL
from servers import Nginx
from topologies import Cluster
from scenarios.web import outcomes


def traffic(node):
    stats = node.client.info("stats")
    return stats["total_net_input_bytes"] + stats["total_net_output_bytes"]


def unevenness(values):
    return max(abs(value * len(values) / sum(values) - 1) for value in values)


def crawl(name, folder, seeds, server):
    fleet = Fleet(folder, server=server)
    masters = server.masters() if server else [fleet.server]
    replicas = [node for node in server.nodes if node not in masters] if server else []
    try:
        fleet.config(delay=0, host_connections=4, max_depth=1)
        daemons = fleet.start_all()
        pids = [node.process.pid for node in masters + replicas] + [d.pid for d in daemons]
        before = list(map(cpu_seconds, pids))
        fleet.push(*seeds)
        fleet.wait(timeout=600)
        spent = [cpu_seconds(pid) - earlier for pid, earlier in zip(pids, before)]
        sent, found = sum(map(traffic, masters)), outcomes(fleet)
        size = sum(record["bytes"] for record in fleet.records()) / len(found)
        us = [seconds / len(found) * 1e6 for seconds in spent]
        own = us[:len(masters)]
        print(f"{name}: {len(found):,} pages of {size / 1000:.1f} KB; µs CPU a page: Redis "
              f"{sum(own):.0f}, replicas {sum(us[len(masters):-3]):.0f}, fetcher {us[-3]:.0f}, "
              f"parser {us[-2]:.0f}, updater {us[-1]:.0f}; {sent / len(found) / 1000:.1f} KB a "
              "page to and from Redis")
        if server:
            print(f"  furthest master from even: CPU {unevenness(own):.0%}, keys "
                  f"{unevenness([node.client.dbsize() for node in masters]):.0%}")
        return found
    finally:
        fleet.close()


def main():
    args = options(__doc__, times=3, hosts=300)
    hosts = loopback(args.hosts)
    with scratch() as served:
        nginx = Nginx(served, POSTGRESQL, hosts, logged=False)
        seeds = [nginx.url("/index.html", host) for host in hosts]
        try:
            for _ in range(args.times):
                with scratch() as one, scratch() as three:
                    assert crawl("one Redis", one, seeds, None) == crawl(
                        "cluster", three, seeds, Cluster(three, with_replicas=True))
        finally:
            nginx.stop()


if __name__ == "__main__":
    main()
