"""Many hosts that link and redirect to one another, and the checks of a crawl through a fault."""

import hashlib

from fleet import by_url, eventually
from sites import Site, gaps, most_at_once, page, redirect, robots

CONNECTIONS, DELAY = 2, 0.02


class Web:
    """One link or redirect leads to each host, so that losing any shows as missing pages."""

    def __init__(self, hosts=300, pages=6):
        self.hosts = [f"127.0.{1 + n // 250}.{1 + n % 250}" for n in range(hosts)]
        self.pages = pages
        self.site = Site({"*": self._answer}, self.hosts)
        self.seed = self.site.url("/p/0")

    def _answer(self, request):
        n = self.hosts.index(request.host)
        linked, moved = (self.hosts[n * 3 + 1:n * 3 + 3], self.hosts[n * 3 + 3:n * 3 + 4])
        if request.target == "/robots.txt":
            return redirect(self.site.url("/rules.txt", self.hosts[n - 1])) if n % 10 == 1 else None
        if request.target == "/rules.txt":
            return robots("User-agent: *\nDisallow: /p/1")
        if request.target == "/moved":
            return redirect(self.site.url("/p/0", moved[0])) if moved else None
        links = [f"/p/{k}" for k in range(self.pages)] + ["/moved", self.seed]
        links += [self.site.url("/p/0", host) for host in linked if request.target == "/p/0"]
        return page(f"{request.target} of {request.host}", *links)

    def expected(self):
        """The status and title of each URL."""
        found = {}
        for n, host in enumerate(self.hosts):
            found[self.site.url("/moved", host)] = (302 if n * 3 + 3 < len(self.hosts) else 404,
                                                    None)
            for k in range(self.pages):
                is_barred = n % 10 == 1 and str(k).startswith("1")
                found[self.site.url(f"/p/{k}", host)] = (
                    (None, None) if is_barred else (200, f"/p/{k} of {host}"))
        return found

    def begin(self, fleet, delay=DELAY):
        fleet.config(scope="any", delay=f"{delay}s", host_connections=CONNECTIONS, backoff="50ms")
        daemons = fleet.start_all(fetchers=2)
        fleet.trawl("push", self.seed)
        return daemons

    def await_share(self, share):
        eventually(lambda: len(self.site.got()) >= share * len(self.hosts) * self.pages)

    def check(self, fleet):
        """Waits for the end. Returns how many requests were repeated."""
        fleet.wait(timeout=120)
        assert outcomes(fleet) == self.expected()
        assert fleet.status()["admitted"] == len(self.expected())
        assert fleet.dead() == [] and fleet.leftovers() == []
        for host in self.hosts:
            requests = [r for r in self.site.requests if r.host == host]
            assert most_at_once(requests) <= CONNECTIONS, requests
            assert min(gaps(requests)) >= DELAY, requests
        pages = [(r.host, r.target) for r in self.site.got() if r.target != "/rules.txt"]
        return len(pages) - len(set(pages))

    def stop(self):
        self.site.stop()


def outcomes(fleet):
    return {url: (r["status"], r["title"]) for url, r in by_url(fleet.records()).items()}


def shard_of(host):
    return 1 + int(hashlib.sha1(host.encode()).hexdigest()[:8], 16) % 12


def apart(count, pattern="127.0.0.{}"):
    """Hosts of which no two share a shard."""
    hosts = {shard_of(pattern.format(n)): pattern.format(n) for n in range(250, 0, -1)}
    return list(hosts.values())[:count]
