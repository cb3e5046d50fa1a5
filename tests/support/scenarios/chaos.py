"""Two crawls of the same hosts through a seeded storm of kills, freezes and Redis restarts."""

import random
import signal
import time
from typing import NamedTuple

import redis

from fleet import Fleet, by_url, eventually
from servers import Dns
from sites import Site, gaps, most_at_once, most_in_a_second, tree

ROLES = ("fetcher", "parser", "updater")
HOSTS = {**{f"h{n}.test": f"127.0.0.{1 + n % 2}" for n in range(8)},
         "twin.test": "127.0.0.3", "www.twin.test": "127.0.0.3"}
IP_CONNECTIONS, IP_RATE = 3, 100
CONNECTIONS, DELAY, WORKER_TIMEOUT = 2, 0.02, 2


class Figures(NamedTuple):
    repeated_requests: int
    balanced_samples: int  # readings of the counts, each of which balanced
    takeovers: int  # of silent workers
    reconnections: int  # of daemons that had lost Redis


class Storm:
    def __init__(self, fleets, dns, seed):
        self.fleets, self.dns, self.random = fleets, dns, random.Random(seed)
        self.places = [(fleet, role) for fleet in fleets for role in ROLES * 2]
        self.daemons = [self.start(*place) for place in self.places]
        self.frozen = {}  # daemon to when it thaws
        self.thaws = []
        self.samples = 0

    def start(self, fleet, role):
        return fleet.start(role, *["--dns-server", self.dns.address] * (role == "fetcher"))

    def strike(self):
        daemon = self.random.choice(self.daemons)
        if self.random.random() < 0.5:
            daemon.kill()
            self.frozen.pop(daemon, None)
        else:
            daemon.send(signal.SIGSTOP)
            self.frozen[daemon] = time.time() + self.random.uniform(0.1, 1.5 * WORKER_TIMEOUT)

    def restart_redis(self):
        self.fleets[0].server.kill()
        self.fleets[0].server.start()

    def tend(self):
        """Thaws and restarts daemons, checks that the counts balance, and returns `done`."""
        for index, ((fleet, role), daemon) in enumerate(zip(self.places, self.daemons)):
            if not daemon.is_running():
                self.daemons[index] = self.start(fleet, role)
            elif self.frozen.get(daemon, float("inf")) < time.time():
                del self.frozen[daemon]
                self.thaws += [time.time()] if role == "fetcher" else []
                daemon.send(signal.SIGCONT)
        try:
            counts = [fleet.counts() for fleet in self.fleets]
        except redis.ConnectionError:
            return 0
        assert min(n for each in counts for n in each.values()) >= 0, counts
        self.samples += 1
        return sum(each["done"] for each in counts)


def check_politeness(site, thaws):
    """A fetcher can be frozen as it sends. What it sends as it thaws is exempt."""
    counted = [r for r in site.requests if not any(0 <= r.began - at < 0.25 for at in thaws)]
    for host in {name.removeprefix("www.") for name in HOSTS}:
        requests = [r for r in counted if r.host_name().removeprefix("www.") == host]
        assert most_at_once(requests) <= CONNECTIONS, host
        assert min(gaps(requests)) >= DELAY, host
    for address in set(HOSTS.values()):
        requests = [r for r in counted if r.host == address]
        assert most_at_once(requests) <= IP_CONNECTIONS, address
        assert most_in_a_second(requests) <= IP_RATE, address


def check_records(fleet, site, pages):
    assert by_url(fleet.records()).keys() == {
        site.url(f"/p/{n}", host) for host in HOSTS for n in range(pages // len(HOSTS))}
    assert {record["status"] for record in fleet.records()} == {200}
    assert fleet.count("admitted") == pages and fleet.dead() == [] and fleet.leftovers() == []


def crawl_through_storm(folder, store, pages, faults, restarts, seed):
    """Each crawl gets half of `pages`, one into `store` and one into SQLite. Checks that each page
    is recorded once and politely, and that nothing is left in Redis."""
    site = Site({"*": tree(pages // 2 // len(HOSTS))}, sorted(set(HOSTS.values())))
    dns = Dns({name: [address] for name, address in HOSTS.items()})
    first = Fleet(folder, "--appendonly", "yes")
    first.store, fleets = store, [first, first.beside("other")]
    try:
        for fleet in fleets:
            fleet.config(delay=f"{DELAY}s", host_connections=CONNECTIONS, backoff="50ms",
                         ip_connections=IP_CONNECTIONS, ip_rate=f"{IP_RATE}/s",
                         worker_timeout=f"{WORKER_TIMEOUT}s")
            fleet.push(*(site.url("/p/0", host) for host in HOSTS))
        storm = Storm(fleets, dns, seed)
        events = [storm.strike] * faults + [storm.restart_redis] * restarts
        storm.random.shuffle(events)
        for n, event in enumerate(events, 1):
            eventually(lambda: storm.tend() >= 0.9 * pages * n / len(events))
            event()
        eventually(lambda: storm.tend() >= pages and not storm.frozen, timeout=300)
        for fleet in fleets:
            fleet.wait()
            check_records(fleet, site, pages // 2)
        check_politeness(site, storm.thaws)
        logs = "".join(daemon.log() for daemon in first.daemons)
        return Figures(len(site.got()) - pages, storm.samples, logs.count("took over from"),
                       logs.count("Redis is back"))
    finally:
        first.close()
        site.stop()
        dns.stop()
