"""Two crawls' scripts under random admissions, leases, outages, walls, deaths and replays.

The model plays every daemon, server and store. After each step it checks Redis against itself."""

import json
import math
import random
from collections import Counter, defaultdict
from types import SimpleNamespace

import redis

from scripts import Crawl, ending, entry_of, named, unpacked, words, written

ADDRESSES = {"a.test": "10.0.0.1", "www.a.test": "10.0.0.1", "b.test": "10.0.0.1",
             "c.test": "10.0.0.1", "d.test": "10.0.0.2", "10.0.0.2": "10.0.0.2"}
STAGES = {"parse": "parsing", "update": "updating"}
MOST_JOBS = 150
LOOK = 2 ** 40  # of a page that has been good
WITNESS, UNREACHED = 2, 5  # of a lease_result's signs


def under(dump, prefix):
    return {key[len(prefix):]: value for key, value in dump.items() if key.startswith(prefix)}


def check_frontier(keys, counts, stored):
    queued = Counter()
    for name, entries in under(keys, "_q:").items():
        queued[name.split()[0]] += len(entries)
    waiting = [entry for entries in under(keys, "_q:").values() for entry in entries]
    waiting += [unpacked(member)[2] for member in keys.get("_later", {})]
    waiting += [unpacked(packed)[1] for packed in keys.get("_to-fail", [])]
    aside = [entry for kind in ("_held:", "_suspected:", "_parked:", "_tail:")
             for entries in under(keys, kind).values() for entry in entries]
    jobs = [entry for entry in waiting if entry[0] not in "pPwt"]
    assert counts["waiting"] == len(jobs) + len(aside) + stored
    sites = {name: unpacked(packed)[0] for name, packed in under(keys, "_site:").items()}
    assert +Counter({name: site["queued"] for name, site in sites.items()}) == queued
    assert keys.get("_due", {}).keys() >= queued.keys()
    assert sum(site.get("overflow", 0) - site.get("tail", 0) for site in sites.values()) == stored
    for name, site in sites.items():
        if "line" in site:
            assert name in keys["_line:" + site["line"]] and site["line"] in keys["_lines"]
    return sites


def check_crawl(keys):
    """Returns the slots that the crawl's leases should have of each shared limit, by worker."""
    state = unpacked(keys["_crawl"])[0]
    counts = state["counts"]
    assert min(counts.values()) >= 0 and 2 * counts["admitted"] == sum(counts.values())
    assert {name: int(count) for name, count in keys["counts"].items()} == counts
    sites = check_frontier(keys, counts, state.get("stored", 0))

    leases = [(worker, unpacked(packed)) for worker, own in under(keys, "_leases:").items()
              for packed in own.values()]
    requests = [(worker, lease) for worker, lease in leases if not lease[3]]
    assert counts["fetching"] == sum(lease[1][0] not in "pPw" for _, lease in leases)
    assert state["in_flight"] == len(requests)
    assert +Counter({name: site["busy"] for name, site in sites.items()}) == Counter(
        lease[0] for _, lease in requests)

    assert +Counter({name: site.get("loan_busy", 0) for name, site in sites.items()}) == Counter(
        lease[0] for _, lease in requests if lease[5] is True)

    ledgers = {stage: keys.get("_ledger:" + stage, {}) for stage in STAGES}
    assert [counts[count] for count in STAGES.values()] == list(map(len, ledgers.values()))
    entries = [json.loads(entry) for ledger in ledgers.values() for entry in ledger.values()]
    assert state["backlog"] == sum(entry["bytes"] for entry in entries)
    entries += [json.loads(unpacked(packed)[0]["stage_entry"])
                for own in under(keys, "_suspected:").values() for packed in own]
    assert state.get("watched", 0) == sum(len(site.get("watched", ())) for site in sites.values())
    assert under(keys, "_job:").keys() == {entry["job"] for entry in entries}
    return Counter((name, worker) for worker, lease in requests for name in lease[5:]
                   if name is not True)


def check_books(dump, crawls):
    slots = Counter()
    for name, packed in under(dump, "trawl:_shared:").items():
        shared = unpacked(packed)[0]
        for own in (shared["crawls"] or {}).values() if isinstance(shared, dict) else []:
            assert own["busy"] == sum((own["slots"] or {}).values())
            slots.update({(name, worker): count for worker, count in (own["slots"] or {}).items()})
    wanted = sum((check_crawl(under(dump, crawl.prefix)) for crawl in crawls), Counter())
    return slots, wanted


class Servers:
    """What the hosts and the addresses see, of each crawl and of both together."""

    def __init__(self, crawls):
        self.crawls, self.open = crawls, {}
        self.last, self.starts = defaultdict(float), defaultdict(list)

    def limits(self, crawl, site):
        """Yields each limit's name, its connections, and its gap."""
        for who, crawls in ((crawl.name, [crawl]), ("all", self.crawls)):
            yield ((who, "host", site.removeprefix("www.")),
                   max(each.pace["connections"] for each in crawls),
                   min(each.pace["delay"] for each in crawls))
            yield ((who, "address", ADDRESSES[site]),
                   max(each.limits["ip_connections"] for each in crawls),
                   min(each.limits["ip_interval"] for each in crawls))

    def begin(self, crawl, lease, now):
        self.open[crawl.name, lease.lease_id] = [name for name, _, _ in
                                                 self.limits(crawl, lease.site)]
        for name, connections, gap in self.limits(crawl, lease.site):
            assert sum(name in names for names in self.open.values()) <= connections, name
            if name[1] == "host":
                assert now - self.last[name] >= gap, name
            elif gap > 0:  # An address has a rate, since one of its hosts may have a loan.
                self.starts[name] = [at for at in self.starts[name] if at > now - 1000] + [now]
                assert len(self.starts[name]) <= math.ceil(1000 / gap), name
            self.last[name] = now

    def end(self, crawl, lease, now):
        for name in self.open.pop((crawl.name, lease.lease_id), []):
            if name[1] == "host":
                self.last[name] = now


class Store:
    """The overflow, as common/store/overflow.c keeps it, with one job in each chunk."""

    def __init__(self):
        self.chunks, self.exchanges = [], 0

    def refill(self, exchange, site):
        self.chunks += [SimpleNamespace(site=site.site, line=line, written=exchange.id, taken=0,
                                        priority=int(line.split()[0]))
                        for line in site.lines.splitlines()]
        own = sorted((each for each in self.chunks if each.site == site.site and not each.taken),
                     key=lambda chunk: -chunk.priority)
        taken, rest = own[:site.wanted], own[site.wanted:]
        for chunk in taken:
            chunk.taken = exchange.id
        return words("refill", site=site.site, lines="".join(f"{chunk.line}\n" for chunk in taken),
                     has_more=bool(rest), next_priority=rest[0].priority if rest else 0)

    def exchange(self, reply):
        """Returns the step that reports it."""
        exchange = named("exchange", reply)
        sites = [named("exchange_site", site) for site in exchange.sites]
        self.exchanges += bool(sites)
        self.chunks = [chunk for chunk in self.chunks if chunk.written <= exchange.last_id]
        for chunk in self.chunks:
            chunk.taken *= chunk.taken <= exchange.last_id
        refills = [refill for site in sites
                   if (refill := self.refill(exchange, site)) and site.wanted]
        return words("exchanged", id=exchange.id, count=len(refills)) + sum(refills, [])


class Fleet:
    """One crawl's daemons."""

    def __init__(self, model, crawl):
        self.model, self.crawl, self.random = model, crawl, model.random
        self.roles = {crawl.join(role): role for role in ("fetch", "fetch", *STAGES)}
        self.work = defaultdict(list)  # by worker, its leases or its claim
        self.store, self.exchanged = Store(), {}  # by updater, the step that it has yet to send
        self.leases = {}  # that have ended, by id
        self.offered, self.results = set(), f"{crawl.name}:results"

    def pick(self, *roles):
        return self.random.choice([worker for worker, role in self.roles.items() if role in roles])

    def new_url(self):
        """Returns a fingerprint, which may be one that was offered before, and its site."""
        number = self.random.randrange(1, MOST_JOBS)
        return number * 1000003, list(ADDRESSES)[number % len(ADDRESSES)]

    def push(self):
        jobs = []
        for _ in range(self.random.randint(1, 5)):
            fingerprint, site = self.new_url()
            jobs.append({
                "fingerprint": fingerprint, "site": site, "once": True,
                "entry": entry_of(f"/{fingerprint} l{LOOK}", kind=self.random.choice("jjju")),
                "priority": self.random.choice([0, 0, 0, 5, -5]),
                "not_before": self.model.scripts.now + self.random.choice([-1, -1, 700])})
        self.offered |= {job["fingerprint"] for job in jobs[:self.crawl.push(*jobs)]}
        self.model.scripts.redis.delete(self.crawl.prefix + "fetch")

    def end(self, lease, good):
        """Returns its steps, or adds it to the `good` leases of its run."""
        self.model.servers.end(self.crawl, lease, self.model.scripts.now)
        self.leases[lease.lease_id] = lease
        if lease.cause:
            return [self.crawl.deliver(lease)]
        if lease.entry[0] in "pP":
            return [words("up", site=lease.site, origin="h"), words("release") + ending(lease)]
        is_down = not self.model.is_calm and lease.site == self.model.down
        if lease.entry[0] == "w":
            return [words("failing", site=lease.site, origin="h", cause="connect", for_good=True)
                    if is_down else words("answers", site=lease.site, origin="h"),
                    words("release") + ending(lease)]
        if is_down or (not self.model.is_calm and self.random.random() < 0.25):
            return [words("requeue", site=lease.site, entry=lease.entry, wait_ms=300,
                          priority=1.5e9 * (lease.entry[0] == "c")) + ending(
                lease, failed=True, first_byte_us=0, strikes=3, sign=UNREACHED,
                backoff_ms=self.random.choice([0, 0, 400]))]
        if lease.entry[0] == "j":
            good[lease.run_id].append(lease)
            return []
        return [self.crawl.deliver(lease)]

    def fetch(self, worker=None):
        worker = worker or self.pick("fetch")
        steps, kept, good = [], [], defaultdict(list)
        for lease in self.work[worker]:
            if not lease.cause and lease.address != ADDRESSES[lease.site]:
                steps.append(words("readdress", lease_id=lease.lease_id,
                                   address=ADDRESSES[lease.site]))
            elif self.model.is_calm or self.random.random() < 0.6:
                steps += self.end(lease, good)
            else:
                steps += [written(lease)] * (lease.reports_write and self.random.random() < 0.5)
                kept.append(lease)
        steps += [self.crawl.deliver(*leases, sign=WITNESS) for leases in good.values()]
        self.begin(worker, kept, self.crawl.turn(worker, *steps, room=self.random.randint(1, 6)))
        if self.model.replays():
            steps = [step for step in steps if step[0] not in ("up", "answers", "failing")]
            self.begin(worker, self.work[worker], self.crawl.turn(worker, *steps, room=1))

    def begin(self, worker, kept, turn):
        self.work[worker] = kept + turn.leases
        for lease in turn.leases:
            if not lease.cause and lease.address == ADDRESSES[lease.site]:
                self.model.servers.begin(self.crawl, lease, self.model.scripts.now)

    def judge(self, lease):
        """Returns a parser's step about walls, and whether the answer is held back."""
        model, level = self.model, int(f" l{LOOK}" in lease.entry)
        is_odd = not model.is_calm and (lease.site == model.walled or self.random.random() < 0.4)
        sign = "challenge" if is_odd and not lease.cause and lease.entry[0] in "jc" else ""
        is_good = not sign and not lease.cause
        if sign or lease.entry[0] == "c":
            return words("suspect", lease_id=lease.lease_id, site=lease.site, entry=lease.entry,
                         sign=sign, level=level, is_good=is_good,
                         was_doubted=self.random.random() < 0.5), True
        return words("evidence", site=lease.site, origin="h", lease=lease.lease_id,
                     level=level if is_good else -1), False

    def finish(self, worker, entry):
        if self.roles[worker] == "update":
            return self.crawl.stored(entry) + words("result", lines=json.loads(entry)["seq"])
        lease = self.leases.get(json.loads(entry)["seq"])
        step, is_held = self.judge(lease) if lease else ([], False)
        if is_held:
            return step
        links = [self.new_url() for _ in range(0 if self.model.is_calm else 2)]
        self.offered |= {fingerprint for fingerprint, _ in links}
        step += [word for fingerprint, site in links
                 for word in self.crawl.link(site, f"/{fingerprint}", fingerprint)]
        return step + self.crawl.parsed(worker, entry)

    def pop(self, stage):
        """What BLPOP would give."""
        prefix, client = self.crawl.prefix, self.model.scripts.redis
        return client.lpop(f"{prefix}_again:{stage}") or client.lpop(prefix + stage) or ""

    def handle(self, worker=None):
        worker = worker or self.pick(*STAGES)
        stage = self.roles[worker]
        steps = [self.finish(worker, entry) for entry in self.work[worker]]
        steps += [self.exchanged.pop(worker)] if worker in self.exchanged else []
        popped = "" if steps else self.pop(stage)
        turn = self.crawl.claim(worker, stage, *steps, popped=popped,
                                most=self.random.randint(1, 4))
        self.work[worker] = turn.entries
        if turn.exchange:
            self.exchanged[worker] = self.store.exchange(turn.exchange)
        if self.model.replays():
            self.crawl.claim(worker, stage, *steps, most=0)

    def replace(self, worker):
        role = self.roles.pop(worker)
        for lease in self.work.pop(worker, []) if role == "fetch" else []:
            self.model.servers.open.pop((self.crawl.name, lease.lease_id), None)
        self.roles[self.crawl.join(role)] = role

    def kill(self):
        """A daemon dies, perhaps between its BLPOP and its claim, and may be seen to."""
        worker = self.pick("fetch", *STAGES)
        if self.roles[worker] in STAGES and not self.work[worker]:
            self.pop(self.roles[worker])
        self.replace(worker)
        if self.random.random() < 0.5:
            self.crawl.call("retire", which=worker, died=self.random.random() < 0.5)
            try:
                self.crawl.turn(worker)
                raise AssertionError("a retired worker was served")
            except redis.ResponseError as error:
                assert "lapsed" in str(error)

    def steer(self):
        site, self.model.down, self.model.walled = self.random.choices(list(ADDRESSES), k=3)
        if self.random.random() < 0.3:
            self.crawl.call("cancel", site=site, where="queue")
        else:
            self.crawl.call("pause", site=site, is_paused=self.random.random() < 0.3)

    def beat(self):
        """As a daemon does, a fetcher takes a turn after each heartbeat."""
        for worker, role in list(self.roles.items()):
            self.crawl.beat(worker)
            if role == "fetch":
                self.fetch(worker)

    def check_end(self):
        counts = self.crawl.state()["counts"]
        results = self.model.scripts.redis.lrange(self.results, 0, -1)
        results = [result for result in results if result]  # A duplicate's answer is empty here.
        assert counts["admitted"] == counts["done"] == len(self.offered)
        assert all(chunk.taken for chunk in self.store.chunks)
        assert len(results) == len(set(results)) == len(self.offered)


class Model:
    def __init__(self, scripts, seed):
        self.scripts, self.random, self.is_calm = scripts, random.Random(seed), False
        self.crawls = [
            Crawl(scripts, name, results=f"{name}:results", worker_timeout=4000,
                  reader=self.random.choice(["", "trawl"]),
                  connections=self.random.choice([1, 2, 4]), delay=self.random.choice([0, 50, 200]),
                  ip_connections=self.random.choice([2, 3, 5]),
                  ip_interval=self.random.choice([-1, 25, 60]),
                  max_connections=self.random.choice([-1, -1, 4]), backoff=100,
                  max_outage=self.random.choice([500, 3600000]), max_frontier=frontier)
            for name, frontier in (("trawl", 40), ("other", 10 ** 7))]
        self.down, self.walled = None, "a.test"  # the sites that are
        self.servers = Servers(self.crawls)
        self.fleets = [Fleet(self, crawl) for crawl in self.crawls]
        self.beaten_at = scripts.now

    def replays(self):
        return not self.is_calm and self.random.random() < 0.1

    def pass_time(self, ms):
        self.scripts.now += ms
        if self.scripts.now - self.beaten_at >= 1000:
            self.beaten_at = self.scripts.now
            for fleet in self.fleets:
                fleet.beat()

    def check(self):
        """Only the slots of a dead worker may be freed before its leases are."""
        slots, wanted = check_books(self.scripts.dump(), self.crawls)
        living = {worker for fleet in self.fleets for worker in fleet.roles}
        assert slots - wanted == Counter()
        assert living.isdisjoint(worker for _, worker in wanted - slots)

    def step(self):
        self.pass_time(self.random.choice([0, 1, 10, 40, 150]))
        fleet = self.random.choice(self.fleets)
        self.random.choices([fleet.push, fleet.fetch, fleet.handle, fleet.kill, fleet.steer],
                            [2, 12, 8, 1, 1])[0]()
        self.check()

    def finish(self):
        """With no more faults, every job must end, exactly once."""
        self.is_calm = True
        for fleet in self.fleets:
            for site in ADDRESSES:
                fleet.crawl.call("pause", site=site)
        for _ in range(3000):
            counts = [crawl.call("status").counts for crawl in self.crawls]
            if all(admitted == done for admitted, *_, done in counts):
                break
            self.pass_time(70)
            for fleet in self.fleets:
                for worker, role in list(fleet.roles.items()):
                    (fleet.fetch if role == "fetch" else fleet.handle)(worker)
        self.check()
        for fleet in self.fleets:
            fleet.check_end()
