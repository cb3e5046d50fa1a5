"""Several real Redis servers that act as one: a cluster, or a master under sentinels."""

from pathlib import Path

import redis

from fleet import Redis, eventually
from sites import free_port

SLOTS = 16384


def start_in(folder, name, *options, **keywords):
    (Path(folder) / name).mkdir()
    return Redis(Path(folder) / name, "--repl-diskless-sync-delay", "0", *options, **keywords)


def replication(node):
    return node.client.info("replication")


def has_replica(node):
    return replication(node).get("slave0", {}).get("state") == "online"


class Cluster:
    """`masters` share the slots evenly. `keywords` are for each Redis."""

    def __init__(self, folder, masters=3, with_replicas=False, **keywords):
        self.nodes = []
        for n in range(masters * (1 + with_replicas)):
            bus = free_port()
            node = start_in(folder, f"node-{n}", "--cluster-enabled", "yes", "--cluster-port",
                            str(bus), "--cluster-node-timeout", "3000", **keywords)
            node.bus, node.id = bus, self.tell(node, "MYID")
            self.tell(node, "SET-CONFIG-EPOCH", n + 1)
            for other in self.nodes:
                self.tell(node, "MEET", "127.0.0.1", other.port, other.bus)
            self.nodes.append(node)
        for n, node in enumerate(self.nodes[:masters]):
            self.tell(node, "ADDSLOTSRANGE", n * SLOTS // masters, (n + 1) * SLOTS // masters - 1)
        eventually(self.is_up)
        for master, replica in zip(self.nodes, self.nodes[masters:]):
            self.tell(replica, "REPLICATE", master.id)
        for master, replica in zip(self.nodes, self.nodes[masters:]):
            eventually(lambda: has_replica(master) and all(
                master.id in self.line_of(node, replica) for node in self.nodes))
        self.url = self.nodes[0].url.replace("://", "+cluster://")
        self.client = ClusterClient(self)

    @staticmethod
    def tell(node, *words):
        return node.client.execute_command("cluster", *words)

    def line_of(self, node, about):
        return next((line for line in self.tell(node, "NODES").splitlines()
                     if line.startswith(about.id)), "")

    def live(self):
        return [node for node in self.nodes if node.process.poll() is None]

    def masters(self):
        return [node for node in self.live() if replication(node)["role"] == "master"]

    def is_up(self):
        return all("cluster_state:ok" in self.tell(node, "INFO") for node in self.live())

    def slot(self, key):
        return self.tell(self.live()[0], "KEYSLOT", key)

    def owner(self, key):
        slot = self.slot(key)
        port = next(master[1] for first, last, master, *_ in self.tell(self.live()[0], "SLOTS")
                    if first <= slot <= last)
        return next(node for node in self.nodes if node.port == port)

    def migrate(self, key, between_steps=lambda: None):
        """Moves the slot of `key` to another master as redis-cli does, a few keys at a time."""
        slot, source = self.slot(key), self.owner(key)
        target = next(node for node in self.masters() if node is not source)
        self.tell(target, "SETSLOT", slot, "IMPORTING", source.id)
        self.tell(source, "SETSLOT", slot, "MIGRATING", target.id)
        between_steps()
        while keys := self.tell(source, "GETKEYSINSLOT", slot, 20):
            source.client.execute_command("MIGRATE", "127.0.0.1", target.port, "", 0, 10000,
                                          "KEYS", *keys)
            between_steps()
        for node in dict.fromkeys([target, source, *self.masters()]):
            self.tell(node, "SETSLOT", slot, "NODE", target.id)
        eventually(lambda: self.owner(key) is target)

    def kill(self):
        for node in self.nodes:
            node.kill()


class ClusterClient:
    """Sends each command to the owner of its first argument."""

    def __init__(self, cluster):
        self.cluster = cluster

    def scan_iter(self, *args, **options):
        return [key for node in self.cluster.masters()
                for key in node.client.scan_iter(*args, **options)]

    def __getattr__(self, command):
        return lambda key, *args, **options: getattr(self.cluster.owner(key).client, command)(
            key, *args, **options)


class Sentinels:
    """A master called "main", its replica, and three sentinels."""

    def __init__(self, folder, password=None, sentinel_password=None, **keywords):
        self.master = start_in(folder, "master", password=password, **keywords)
        self.replica = start_in(folder, "replica", "--replicaof", "127.0.0.1",
                                str(self.master.port), password=password, **keywords)
        eventually(lambda: has_replica(self.master))
        self.sentinels = []
        for n in range(3):
            path = Path(folder) / f"sentinel-{n}.conf"
            path.write_text(f"sentinel monitor main 127.0.0.1 {self.master.port} 2\n"
                            "sentinel down-after-milliseconds main 2000\n"
                            "sentinel failover-timeout main 4000\n"
                            + (f"sentinel auth-pass main {password}\n" if password else "")
                            + (f"requirepass {sentinel_password}\n" if sentinel_password else ""))
            self.sentinels.append(Redis(folder, "--sentinel", config=path,
                                        password=sentinel_password, **keywords))
        eventually(lambda: all(self.is_ready(each) for each in self.sentinels))
        addresses = ",".join(f"127.0.0.1:{each.port}" for each in self.sentinels)
        self.url = f"{self.master.url.split(':')[0]}+sentinel://{addresses}/main"
        self.client = self.master.client

    @staticmethod
    def is_ready(sentinel):
        try:
            return (len(sentinel.client.sentinel_sentinels("main")) == 2 and any(
                each["master-link-status"] == "ok"
                for each in sentinel.client.sentinel_slaves("main")))
        except redis.ResponseError:
            return False

    def kill(self):
        for each in (*self.sentinels, self.master, self.replica):
            each.kill()
