"""The Lua scripts alone, on a real Redis: with no daemon, with a clock that the test sets, and with
an error at any one of a script's calls to Redis."""

import json
import re
import struct
from types import SimpleNamespace

import msgpack
import redis

from fleet import BUILD, ROOT, Redis

# It takes the place of the library's entry, and hands the modules a `redis` of its own.
ENTRY = """
local run, time, calls, fail_at
local function stand_in()
  local function pcall_or_fail(command, ...)
    calls = calls + 1
    if command == "PEXPIRE" and calls ~= fail_at then -- Redis's own clock must expire nothing.
      return redis.pcall(command, (...), 1e9)
    end
    return calls == fail_at and { err = "INJECTED" } or command == "TIME" and time
      or redis.pcall(command, ...)
  end
  return setmetatable({ pcall = pcall_or_fail, call = function(...)
    local reply = pcall_or_fail(...)
    return type(reply) == "table" and reply.err and error(reply.err, 0) or reply
  end }, { __index = redis })
end
redis.register_function("tested", function(keys, words)
  fail_at, calls = tonumber(table.remove(words)), 0
  time = { 0, table.remove(words) }
  run = run or load(stand_in())
  local reply = run(keys, words)
  return { calls, reply }
end)
"""

DUMP = """
local read = { string = { "GET" }, list = { "LRANGE", 0, -1 }, hash = { "HGETALL" },
  set = { "SMEMBERS" }, zset = { "ZRANGE", 0, -1, "WITHSCORES" }, stream = { "XLEN" } }
local all = {}
for i, key in ipairs(redis.call("KEYS", "*")) do
  local kind = redis.call("TYPE", key).ok
  all[i] = { key, kind, redis.call(read[kind][1], key, unpack(read[kind], 2)) }
end
return all
"""

COPY = """
redis.call("SELECT", ARGV[2])
redis.call("FLUSHDB")
redis.call("SELECT", ARGV[1])
for _, key in ipairs(redis.call("KEYS", "*")) do redis.call("COPY", key, key, "DB", ARGV[2]) end
"""

PACE = {"connections": 2, "delay": 250, "interval": 0, "backoff": 1000, "reader": "",
        "max_outage": 3600000}
LIMITS = {
    "politeness_key": 0, "max_connections": -1, "max_pages": -1, "max_host_pages": -1,
    "max_query_variants": 200000, "max_backlog": 1 << 28, "max_frontier": 10 ** 7,
    "max_dead": 100000, "max_results": 10000, "every": -1, "shards": 12, "seen_for": -1,
    "reply_ttl": 3600000, "worker_timeout": 15000, "has_paces": False, "scheduled_filter": "{}",
    "results": "", "group": "trawl", "ip_connections": 0, "ip_interval": 0, "least_gap": 0}


def read_shapes():
    """Reads calls.def, so that the tests name arguments and replies as C and Lua do."""
    text = re.sub(r"/\*.*?\*/", "", (ROOT / "common/queue/calls.def").read_text(), flags=re.S)
    return {(kind == "REPLY", name): (kind, re.findall(r"(\w+)\((\w+)\)", fields))
            for kind, name, fields in re.findall(r"(ARGS|STEP|REPLY)\((\w+),((?:\s|\w+\(\w+\))*)\)",
                                                 text)}


SHAPES = read_shapes()


def words(shape, /, **named):
    kind, fields = SHAPES.get((False, shape), ("ARGS", []))
    assert named.keys() <= {name for _, name in fields}, named
    numbers = [int(named.get(name, 0)) for type, name in fields if type in ("NUMBER", "FLAG")]
    return ([shape] * (kind == "STEP")
            + [named.get(name, "") for type, name in fields if type not in ("NUMBER", "FLAG")]
            + [struct.pack(f"<{len(numbers)}q", *numbers)] * bool(numbers))


def named(shape, reply):
    _, fields = SHAPES[True, shape]
    return SimpleNamespace(**{name: value for (_, name), value in zip(fields, reply, strict=True)})


def unpacked(text):
    """All the values that are packed in `text`."""
    unpacker = msgpack.Unpacker(strict_map_key=False, unicode_errors="surrogateescape")
    unpacker.feed(text.encode("latin-1"))
    return list(unpacker)


class Scripts:
    def __init__(self, folder):
        self.server = Redis(folder, "--enable-debug-command", "local")
        self.redis = redis.Redis(port=self.server.port, decode_responses=True, encoding="latin-1")
        modules = (BUILD / "common/queue/library.lua").read_text().rpartition("local run\n")[0]
        self.redis.execute_command("FUNCTION", "LOAD", modules + ENTRY)
        self.now = 1.8e12  # in milliseconds
        self.calls = 0  # that the last script made to Redis
        self.before_call = None

    def stop(self):
        self.server.kill()

    def attempt(self, prefix, arguments, fail_at=0):
        """Returns the reply, which may be an error."""
        self.calls, reply = self.redis.execute_command(
            "FCALL", "tested", 1, prefix, *arguments, round(self.now * 1000), fail_at)
        return reply

    def call(self, prefix, arguments):
        if self.before_call:
            self.before_call(prefix, arguments)
        reply = self.attempt(prefix, arguments)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def dump(self):
        """Every key's value. A sorted set is a dict of scores."""
        pairs = {"hash": lambda flat: dict(zip(flat[::2], flat[1::2])),
                 "zset": lambda flat: dict(zip(flat[::2], map(float, flat[1::2])))}
        return {key: pairs.get(kind, lambda value: value)(value)
                for key, kind, value in self.redis.eval(DUMP, 0)}

    def digest(self):
        """The ids of events come from Redis's own clock, so events are left out."""
        self.redis.eval("for _, key in ipairs(redis.call('KEYS', '*:_events')) do "
                        "redis.call('DEL', key) end", 0)
        return self.redis.execute_command("DEBUG", "DIGEST")

    def contents(self):
        """Like dump(), with packed tables unpacked, since Lua packs their fields in any order."""
        return {key: unpacked(value) if re.match("[\x80-\x8f\xde]", str(value)) else value
                for key, value in self.dump().items()}

    def check_whole_or_nothing(self, prefix, arguments):
        """Fails each of the script's calls to Redis in turn, and leaves Redis as it was."""
        self.digest()
        self.redis.eval(COPY, 0, 0, 1)
        before = self.digest()
        self.attempt(prefix, arguments)
        calls, after, whole = self.calls, self.digest(), self.contents()
        for fail_at in range(1, calls + 1):
            self.redis.eval(COPY, 0, 1, 0)
            reply = self.attempt(prefix, arguments, fail_at)
            assert "INJECTED" in str(reply), (arguments[0], fail_at, reply)
            self.attempt(prefix, ["read_settings"])  # Any call makes the writes that are left.
            assert self.digest() in (before, after) or self.contents() == whole, (
                f"{arguments[0]} tore at its call {fail_at}")
        self.redis.eval(COPY, 0, 1, 0)
        return calls


def entry_of(path, origin="h", kind="j"):
    return f"{kind}0{origin} {path}"


def stage_entry(worker, lease_id, size=1000):
    return json.dumps({"v": 2, "seq": lease_id, "bytes": size, "job": f"{worker}:{lease_id}"},
                      separators=(",", ":"))


class Crawl:
    """One crawl's scripts. Keywords are the limits, and the fields of its pace."""

    def __init__(self, scripts, name="trawl", **settings):
        self.scripts, self.name, self.prefix = scripts, name, name + ":"
        self.pace = {key: settings.pop(key, usual) for key, usual in PACE.items()}
        self.limits = {**LIMITS, "pace": self.pace, **settings}
        self.workers = self.fingerprints = 0
        self.call("open", limits=json.dumps(self.limits))

    def call(self, script, /, *more, **arguments):
        reply = self.scripts.call(self.prefix, [script, *words(script, **arguments), *more])
        return named(script, reply) if (True, script) in SHAPES else reply

    def join(self, role):
        self.workers += 1
        worker = f"{self.name}-{role}-{self.workers:04}"
        self.call("join", worker=worker, role=role, process=worker + "@test")
        return worker

    def beat(self, worker):
        return self.call("heartbeat", worker=worker, beat_ms=1000)

    def link(self, site, target, fingerprint=None, **more):
        self.fingerprints += 1
        return words("link", fingerprint=fingerprint or self.fingerprints * 7919, site=site,
                     entry=entry_of(target), **more)

    def add(self, site, count=1):
        self.call("links", *(word for n in range(count) for word in self.link(site, f"/{n}")))

    def push(self, *jobs):
        """Takes the arguments `job` through the inbox. Returns how many were taken."""
        self.scripts.redis.rpush(self.prefix + "fetch", *(job["entry"] for job in jobs))
        peek = self.call("peek", source="push", most=len(jobs))
        jobs = jobs[:len(peek.entries)]
        steps = [word for job in jobs for word in (
            *words("valid"), *words("job", source="push", **job), *words("rejection"))]
        return self.call("admit", *steps, source="push", digest=peek.digest, version=peek.version,
                         position=peek.position, count=len(jobs))

    def turn(self, worker, *steps, room=100):
        """A fetcher's turn. The reply also has its `leases`."""
        reply = self.call("fetcher_turn", *(word for step in steps for word in step), worker=worker,
                          room=room)
        runs = [named("run", run) for run in reply.runs]
        reply.leases = [
            SimpleNamespace(**{**vars(run), "lease_id": run.lease_id + n}, entry=entry,
                            worker=worker, run_id=run.lease_id)
            for run in runs for n, entry in enumerate(run.entries)]
        return reply

    def deliver(self, lease, *alike, **result):
        for each in (lease, *alike):
            self.scripts.redis.set(f"{self.prefix}_job:{each.worker}:{each.lease_id}", "{}")
        step = words("deliver", entry=stage_entry(lease.worker, lease.lease_id),
                     bytes=1000 * (1 + len(alike)), count=len(alike)) + ending(lease, **result)
        return step + [word for each in alike for word in words(
            "alike", lease_id=each.lease_id, entry=stage_entry(each.worker, each.lease_id),
            response_us=result.get("response_us", 1000))]

    def claim(self, worker, stage, *steps, most=100, popped=""):
        """A parser's or an updater's turn."""
        return self.call("stage_turn", *(word for step in steps for word in step), worker=worker,
                         stage=stage, most=most, popped=popped)

    def parsed(self, worker, entry, **more):
        job = json.loads(entry)
        self.scripts.redis.set(f"{self.prefix}_job:{worker}:{job['seq']}", "{}")
        return words("parsed", count=1, bytes=job["bytes"], next_bytes=1500, **more) + words(
            "page", lease_id=job["seq"], job_name=job["job"],
            next=stage_entry(worker, job["seq"], 1500))

    def stored(self, entry):
        job = json.loads(entry)
        return words("stored", count=1, bytes=job["bytes"]) + words(
            "page", lease_id=job["seq"], job_name=job["job"])

    def state(self):
        return unpacked(self.scripts.redis.get(self.prefix + "_crawl"))[0]


def ending(lease, **result):
    return words("lease_result", **{"lease_id": lease.lease_id, "tried": True, "sent": True,
                                    "first_byte_us": 1000, "strikes": -1, **result})


def written(lease):
    return words("written", lease_id=lease.lease_id)
