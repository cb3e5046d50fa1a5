"""Real Redis servers and real daemons, each started for one test and ended by its id."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import redis

from sites import free_port

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRAWL_BUILD_DIR", ROOT / "build")).resolve()
BIN = BUILD / "bin"
PATIENCE = 60


def eventually(condition, timeout=PATIENCE):
    """Waits for `condition()` to be true, and returns it."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def trawl(*args, code=0, **options):
    """Runs the command to its end, and checks its exit code unless `code` is None."""
    options.setdefault("timeout", 3 * PATIENCE)
    done = subprocess.run([BIN / "trawl", *map(str, args)], capture_output=True, text=True,
                          **options)
    assert code in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
    return done


def follow_advice(done, **options):
    """Runs the command that an incomplete crawl has printed, as a shell would split it."""
    last_line = done.stderr.splitlines()[-1]
    assert last_line.startswith("To get the rest: trawl "), done.stderr
    return trawl(*shlex.split(last_line.partition(": trawl ")[2]), **options)


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            children = listing.read_text().split()
        except OSError:
            children = []
        for child in map(int, children):
            found += [child, *descendants(child)]
    return found


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def by_url(records):
    found = {record["url"]: record for record in records}
    assert len(found) == len(records), "a URL has two records"
    return found


class Redis:
    """With a `certificate` it speaks only TLS, and wants the same one from its clients."""

    def __init__(self, folder, *options, address="127.0.0.1", config=None, certificate=None,
                 password=None):
        self.folder, self.port = Path(folder), free_port()
        self.url = f"redis{'s' if certificate else ''}://{address}:{self.port}"
        self.command = ["redis-server", *([config] if config else ["--save", ""]), "--bind",
                        address, "--dir", self.folder, "--protected-mode", "no", "--logfile",
                        "redis.log", "--port", "0" if certificate else str(self.port)]
        tls = {}
        if certificate:
            self.command += ["--tls-port", str(self.port), "--tls-cluster", "yes",
                             "--tls-replication", "yes", "--tls-cert-file", certificate.path,
                             "--tls-key-file", certificate.key, "--tls-ca-cert-file",
                             certificate.path]
            tls = {"ssl": True, "ssl_ca_certs": certificate.path, "ssl_certfile": certificate.path,
                   "ssl_keyfile": certificate.key}
        if password and not config:
            self.command += ["--requirepass", password, "--masterauth", password]
        self.options = list(options)
        self.client = redis.Redis(address, self.port, decode_responses=True, password=password,
                                  encoding_errors="replace", socket_timeout=PATIENCE, **tls)
        self.client.response_callbacks.pop("CLUSTER", None)
        self.start()

    def start(self):
        self.process = subprocess.Popen([*self.command, *self.options])
        eventually(self._answers)

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            assert self.process.poll() is None, (self.folder / "redis.log").read_text()
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()

    def wipe(self):
        """Restarts it with nothing. It must have been started without persistence."""
        self.kill()
        self.start()


class Daemon:
    def __init__(self, command, log_path, **options):
        self.log_path = log_path
        with open(log_path, "wb") as log:
            self.process = subprocess.Popen(list(map(str, command)), stderr=log, **options)
        self.pid = self.process.pid

    def log(self):
        return self.log_path.read_text(errors="replace")

    def is_running(self):
        return self.process.poll() is None

    def send(self, number):
        self.process.send_signal(number)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.send(signal.SIGCONT)
        self.send(signal.SIGTERM)
        return self.process.wait(PATIENCE)


class Fleet:
    """A Redis or another `server`, a store, and whatever daemons the test starts."""

    def __init__(self, folder, *redis_options, server=None, name="trawl", **redis_keywords):
        self.folder, self.name = Path(folder), name
        self.server = server or Redis(folder, *redis_options, **redis_keywords)
        self.redis = self.server.client
        self.url = self.server.url
        self.store = str(self.folder / "pages.db")
        self.daemons = []

    def beside(self, name):
        """Another crawl on the same Redis. Its daemons end with this one's."""
        (self.folder / name).mkdir()
        other = Fleet(self.folder / name, server=self.server, name=name)
        other.daemons = self.daemons
        return other

    def flags(self):
        return ["--redis", self.url] + ["--name", self.name] * (self.name != "trawl")

    def trawl(self, command, *args, **options):
        return trawl(command, *self.flags(), *args, **options)

    def config(self, *args, **settings):
        pairs = [f"{name.replace('_', '-')}={value}" for name, value in settings.items()]
        return self.trawl("config", *args, *pairs)

    def spawn(self, command, **options):
        daemon = Daemon(command, self.folder / f"daemon-{len(self.daemons)}.log", **options)
        self.daemons.append(daemon)
        return daemon

    def start(self, role, *args, prefix=(), guarded=False, **options):
        usual = {"fetcher": [] if guarded else ["--allow-net", "127.0.0.0/8"],
                 "updater": ["--store", self.store]}
        return self.spawn([*prefix, BIN / f"trawl-{role}", *self.flags(),
                           *usual.get(role, []), *args], **options)

    def start_all(self, fetchers=1, parsers=1, updaters=1, renderers=0, fetcher_args=()):
        """Returns the daemons, fetchers first, once all have joined."""
        wanted = {"fetcher": fetchers, "parser": parsers, "updater": updaters,
                  "renderer": renderers}
        before = self.status()["workers"]
        started = [self.start(role, *(fetcher_args if role == "fetcher" else ()))
                   for role, count in wanted.items() for _ in range(count)]
        eventually(lambda: Counter(self.status()["workers"]) >= Counter(wanted) + Counter(before))
        return started

    def push(self, *jobs):
        self.redis.rpush(f"{self.name}:fetch",
                         *(j if isinstance(j, (str, bytes)) else json.dumps(j) for j in jobs))

    def wait(self, timeout=PATIENCE, code=0):
        return self.trawl("wait", "--timeout", f"{timeout}s", timeout=timeout + PATIENCE, code=code)

    def run(self, *jobs):
        """Pushes the jobs, waits for the end, and returns all records."""
        self.push(*jobs)
        self.wait()
        return self.records()

    def ask(self, job):
        """Pushes one job and returns its reply."""
        self.push({"follow": False, **job, "reply_to": "trawl:reply:test"})
        return json.loads(self.redis.blpop("trawl:reply:test", PATIENCE - 1)[1])

    def status(self):
        return json.loads(self.trawl("status", "--json").stdout)

    def prefixes(self):
        shards = self.status().get("shards", []) if "+cluster" in self.url else []
        return [shard["prefix"] for shard in shards] or [self.name + ":"]

    def counts(self):
        counts = {}
        for prefix in self.prefixes():
            for name, n in self.redis.hgetall(prefix + "counts").items():
                counts[name] = counts.get(name, 0) + int(n)
        assert 2 * counts.get("admitted", 0) == sum(counts.values()), f"unbalanced: {counts}"
        return counts

    def count(self, name):
        return self.counts().get(name, 0)

    def records(self):
        return json_lines(trawl("export", "--store", self.store).stdout)

    def results(self, key):
        return [json.loads(entry) for entry in self.redis.lrange(key, 0, -1)]

    def dead(self):
        return [job for prefix in self.prefixes() for job in self.results(prefix + "dead")]

    def leftovers(self):
        """The keys that hold work, of which a finished crawl has none."""
        kinds = ("capture", "job:", "ledger", "leases", "q", "again", "to-fail", "crashes", "hops",
                 "unfinished", "held", "suspected", "parked", "tail", "needy", "unstored", "down",
                 "resource-callers")
        return [key for kind in kinds
                for key in self.redis.scan_iter(f"{self.name}*:_{kind}*", count=10000)]

    def close(self, gracefully=True):
        """A graceful end is where the sanitizers look for leaks."""
        running = [daemon for daemon in self.daemons if daemon.is_running()]
        try:
            for daemon in running if gracefully else []:
                daemon.send(signal.SIGCONT)
                daemon.send(signal.SIGTERM)
            codes = [daemon.process.wait(PATIENCE) for daemon in running if gracefully]
        finally:
            for daemon in running:
                daemon.kill()
            self.server.kill()
        logs = "".join(daemon.log() for daemon in self.daemons)
        print(logs, end="", file=sys.stderr)
        assert "Sanitizer" not in logs and "runtime error" not in logs
        assert "user_function" not in logs and "Redis refuses" not in logs
        assert set(codes) <= {0, -signal.SIGTERM}
