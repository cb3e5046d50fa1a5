"""Sites that go down in each of the usual ways, and a crawl of twenty of them through bad days."""

import random
import threading
import time
from typing import NamedTuple

from fleet import Fleet, by_url, eventually
from servers import Dns
from sites import Site, answer, stall, tree

WAYS = ("refusal", "gateway", "gateway but for robots.txt", "hang", "500")


class FailingSite(Site):
    """With `at_request`, it goes down by itself as that request for a page comes."""

    def __init__(self, pages, way="refusal", at_request=None, **options):
        self.good, self.way, self.at_request = pages, way, at_request
        self.is_down, self.went_down = False, threading.Event()
        super().__init__({"*": self._answer}, **options)

    def _answer(self, request):
        if self.at_request and len(self.got()) >= self.at_request:
            self.at_request = None
            self.go_down()
        if not self.is_down or (request.target == "/robots.txt" and "robots" in self.way):
            return self.good
        return stall if self.way == "hang" else answer("sorry", 500 if self.way == "500" else 502)

    def go_down(self, way=None):
        self.way, self.is_down = way or self.way, True
        if self.way == "refusal":
            self.stop()
        self.went_down.set()

    def come_back(self):
        if self.is_down and self.way == "refusal":
            self.start()
        self.is_down = False
        self.went_down.clear()

    def come_back_after(self, seconds):
        """Does that in the background, once it has gone down."""
        def wait():
            if self.went_down.wait(60):
                time.sleep(seconds)
                self.come_back()
        threading.Thread(target=wait, daemon=True).start()


class Figures(NamedTuple):
    seconds: int
    outages: int
    outages_waited_for: int  # by the fetchers' logs
    kills: int
    most_in_store: int  # of the waiting jobs
    most_in_redis: int
    repeated_requests: int  # that the sites answered well


class BadDays:
    """Faults fall due as the crawl gets on. Those of a site end by the clock."""

    def __init__(self, fleet, hosts, pages, longest, seed):
        self.fleet, self.longest, self.random = fleet, longest, random.Random(seed)
        self.served, serve = [], tree(pages // hosts)

        def good(request):
            self.served += [request.host] * request.target.startswith("/p/")
            return serve(request)

        self.sites = {f"h{n}.test": FailingSite(good, hosts=[f"127.0.1.{n + 1}"])
                      for n in range(hosts)}
        self.dns = Dns({name: site.hosts for name, site in self.sites.items()})
        self.roles = ["fetcher", "fetcher", "parser", "updater", "updater"]
        self.daemons = list(map(self.start, self.roles))
        self.returns, self.outages, self.most_in_store, self.most_in_redis = {}, 0, 0, 0

    def start(self, role):
        return self.fleet.start(role, *["--dns-server", self.dns.address] * (role == "fetcher"))

    def break_site(self):
        """Without its name a site also drops its connections, or none would look it up."""
        names = [name for name in self.sites if name not in self.returns]
        if names:
            name, way = self.random.choice(names), self.random.choice([*WAYS, "dns"])
            if way == "dns":
                self.dns.names[name] = self.random.choice([[], None])
            self.sites[name].go_down("refusal" if way == "dns" else way)
            self.returns[name] = time.time() + self.longest * self.random.random() ** 2
            self.outages += 1

    def kill_daemon(self):
        index = self.random.randrange(len(self.roles))
        self.daemons[index].kill()
        self.daemons[index] = self.start(self.roles[index])

    def tend(self):
        """Returns how many pages the sites have served."""
        for name in [name for name, at in self.returns.items() if at < time.time()]:
            del self.returns[name]
            self.dns.names[name] = self.sites[name].hosts
            self.sites[name].come_back()
        status = self.fleet.status()
        self.most_in_store = max(self.most_in_store, status["overflow"])
        self.most_in_redis = max(self.most_in_redis, status["waiting"] - status["overflow"])
        return len(self.served)

    def stop(self):
        self.dns.stop()
        for site in self.sites.values():
            site.stop()


def crawl_through_bad_days(folder, store, hosts, pages, outages, longest, kills, seed):
    """Checks that every page is recorded, though Redis is wiped once, with no operator."""
    fleet, began = Fleet(folder), time.time()
    fleet.store = store or fleet.store
    fleet.config(delay="20ms", backoff="200ms", timeout="2s", connect_timeout="2s",
                 max_frontier=500, worker_timeout="2s")
    days = BadDays(fleet, hosts, pages, longest, seed)
    try:
        fleet.push(*(site.url("/p/0", name) for name, site in days.sites.items()))
        eventually(lambda: fleet.count("done"))  # Until then the store may have no tables.
        eventually(lambda: len(set(days.served)) == hosts and len(fleet.records()) >= 2 * hosts)
        events = [days.break_site] * outages + [days.kill_daemon] * kills
        days.random.shuffle(events)
        events.insert(len(events) // 2, fleet.server.wipe)
        for n, event in enumerate(events):
            eventually(lambda: days.tend() >= 0.8 * pages * n / len(events), 2 * longest + 60)
            event()
        eventually(lambda: days.tend() and not days.returns, longest + 60)
        fleet.wait(timeout=2 * longest + 120)
        assert {url: record["status"] for url, record in by_url(fleet.records()).items()} == {
            site.url(f"/p/{n}", name): 200
            for name, site in days.sites.items() for n in range(pages // hosts)}
        status = fleet.status()
        assert status["complete"] and status["restored_at"] and fleet.leftovers() == []
        waits = sum(daemon.log().count("so its jobs wait") for daemon in fleet.daemons)
        return Figures(round(time.time() - began), days.outages, waits, kills, days.most_in_store,
                       days.most_in_redis, len(days.served) - pages)
    finally:
        fleet.close()
        days.stop()
