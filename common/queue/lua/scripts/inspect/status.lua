-- A consistent view of the crawl, at a cost that does not grow with it. Its lists of numbers are in
-- the order of the enums in common/queue/control/status.h.
local call = require("call")
local calls = require("calls")
local server = require("server")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local worker = require("worker")
local limit = require("limit")
local stages = require("stages")
local round = require("round")
local frontier = require("frontier")
local restore = require("restore")
local describe = require("describe")

local SHOWN = 10

local function lengths()
  local found = {}
  for i, key in ipairs({ keys.fetch, keys.parse, keys.update, keys.dead, keys.render }) do
    found[i] = server.wrong_kind(key, "list") and 0 or redis.call("LLEN", key)
  end
  return found
end

local function live_workers()
  local live = { 0, 0, 0, 0 }
  for _, each in pairs(worker.all()) do
    local place = stages[each.role] and stages[each.role].daemon or 1
    live[place] = live[place] + (each.deadline >= call.now and 1 or 0)
  end
  return live
end

-- Returns the reason for a pause of the whole crawl, and those of a few sites.
local function some_auto_paused()
  local reasons = { redis.call("HGET", keys.auto_paused, "*") or nil }
  local flat = redis.call("HSCAN", keys.auto_paused, 0, "COUNT", SHOWN)[2]
  for i = 1, #flat, 2 do
    reasons[#reasons + 1] = #reasons < SHOWN and flat[i] ~= "*" and flat[i + 1] or nil
  end
  return reasons
end

-- Returns what `describe_one` makes of a few of the hash's fields and values.
local function some_of(key, describe_one)
  local flat, found = redis.call("HSCAN", key, 0, "COUNT", SHOWN)[2], {}
  for i = 1, math.min(#flat / 2, SHOWN) do
    found[i] = describe_one(flat[2 * i - 1], flat[2 * i])
  end
  return found
end

-- A scan gives the same sites each time, as a random sample would not.
local function some_paused()
  local names, cursor = {}
  while #names < SHOWN and cursor ~= "0" do
    local part
    cursor, part = unpack(redis.call("SSCAN", keys.paused, cursor or 0, "COUNT", SHOWN))
    for _, name in ipairs(part) do
      names[#names + 1] = name
    end
  end
  table.sort(names)
  return { unpack(names, 1, math.min(#names, SHOWN)) }
end

-- Whether every updater has a store other than the one that holds the overflow.
local function lacks_store()
  local updaters, others = 0, 0
  for _, each in pairs(crawl.state.stored and worker.all() or {}) do
    updaters = updaters + (each.role == "update" and 1 or 0)
    others = others + (each.has_other_store and 1 or 0)
  end
  return others > 0 and others == updaters
end

local function run()
  local state, counts, workers = crawl.state, crawl.counts, live_workers()
  -- An updater that is running is about to save the settings, and is not to be stopped before.
  local is_finished = round.is_finished()
    and not (workers[stages.update.daemon] > 0 and cluster.is_hub() and restore.is_save_due())
  local reasons = some_auto_paused()
  return calls.reply.status({
    state = state.paused and "paused" or is_finished and "finished" or "running",
    is_finished = is_finished,
    counts = { counts.admitted, counts.waiting, counts.fetching, counts.parsing, counts.updating,
      counts.done },
    queues = lengths(),
    workers = workers,
    tallies = redis.call("HGETALL", keys.tallies),
    paused_sites = some_paused(),
    paused_count = redis.call("SCARD", keys.paused),
    last_event = crawl.last_event(),
    round = state.round.number,
    began = state.round.began,
    done_before = state.round.done_before,
    pending = state.round.pending,
    phase = state.round.phase,
    auto_paused = reasons,
    more_auto_paused = redis.call("HLEN", keys.auto_paused) - #reasons,
    is_still = counts.admitted == counts.waiting + counts.done and state.in_flight == 0
      and not (state.needy or state.unstored or state.walks)
      and cluster.has_all_arrived() and (state.paused or frontier.next_at() == limit.NEVER),
    idle_count = cluster.idle_count(),
    is_settled = round.may_start(),
    aside = state.aside,
    overflow = state.stored,
    has_dropped_dead = state.has_dropped_dead,
    is_walking = state.walks or state.share_hits,
    is_restoring = state.is_restoring,
    created = state.created,
    restored_at = state.restored_at,
    lacks_store = lacks_store(),
    down_count = redis.call("HLEN", keys.down),
    down = some_of(keys.down, describe.down),
    rendering = state.rendering,
    capped = state.capped,
    cap = state.capped and redis.call("HVALS", keys.capped)[1],
    missing_count = state.missing,
    missing_sites = state.missing and redis.call("HLEN", keys.missing),
    missing = state.missing and some_of(keys.missing, describe.missing),
  })
end

return { run = run, is_read_only = true }
