"""What a released version stored, and the sites that it crawled to do so.

tests/tools/make_release_fixtures.py wrote the fixtures, and tests/e2e/upgrade reads them. Stored
URLs fix the sites' addresses and port, so tests of one fixture take turns at them.
"""

import base64
import json
import tarfile

from fleet import ROOT, eventually
from scenarios.shop import Shop
from sites import Site

FIXTURES = ROOT / "tests/e2e/upgrade/fixtures"
NAMES = ("finished", "half-done", "postgresql", "fleet", "cluster")
PORT = 18130
PRODUCTS = 12

# Where each of a killed fleet's hosts had its jobs.
FLEET_HOSTS = ("stored", "updating", "parsing", "paused", "in flight")


class Shops:
    """A shop on each host of the fixture `name`. All have the same prices."""

    def __init__(self, name):
        self.shop = Shop(PRODUCTS)
        hosts = [f"127.13.{NAMES.index(name)}.{n + 1}" for n in range(len(FLEET_HOSTS))]
        self.hosts = dict(zip(FLEET_HOSTS, hosts))
        self.site = eventually(lambda: self._listen(hosts), timeout=300)

    def _listen(self, hosts):
        try:
            return Site({"*": self.shop}, hosts, port=PORT)
        except OSError:
            return None

    def url(self, place, target="/"):
        return self.site.url(target, self.hosts[place])

    def change_for_round_2(self):
        self.shop.prices.update({1: "11", 2: "12", PRODUCTS: "20"})
        del self.shop.prices[3]

    def stop(self):
        self.site.stop()


def unpack(release, name, folder):
    with tarfile.open(FIXTURES / release / f"{name}.tar.xz") as archive:
        archive.extractall(folder)


def save_keys(clients, path):
    """Writes a line for each key. Its expiry is relative, so the file does not age."""
    with open(path, "w") as out:
        for client in clients:
            for key in sorted(client.scan_iter()):
                dump = client.execute_command("DUMP", key, NEVER_DECODE=True)
                print(json.dumps({"key": key, "ttl": max(client.pttl(key), 0),
                                  "dump": base64.b64encode(dump).decode()}), file=out)


def restore_keys(client, path):
    for line in open(path):
        saved = json.loads(line)
        client.restore(saved["key"], saved["ttl"], base64.b64decode(saved["dump"]))
