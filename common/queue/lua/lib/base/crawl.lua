-- The state that most calls need: the counts, the round, and the settings.
--
-- A stored format: the state is packed by the names of its fields. Other modules list those that
-- they add.
local call = require("call")
local server = require("server")
local records = require("records")
local lists = require("lists")
local keys = require("keys")
local layout = require("layout")

local LONG_GAP_MS = 100
local LOW_MEMORY_SHARE = 0.8 -- of maxmemory

local crawl = {
  exists = nil,
  state = nil,
  counts = nil,
  limits = nil, -- the settings that scripts need, which they must not change; -1 means none
}
local tallies, tallied_lines, recounted, is_announced, wakes, low_memory

call.on_begin(function()
  crawl.exists, crawl.state, crawl.limits = nil, nil, nil
  tallies, tallied_lines, recounted, is_announced, wakes, low_memory = {}, {}, nil, nil, nil, nil
end)

local function new_state()
  return {
    version = 0, -- of the settings
    counts = { admitted = 0, waiting = 0, fetching = 0, parsing = 0, updating = 0, done = 0 },
    serial = 0,
    in_flight = 0,
    backlog = 0,
    round = { number = 1, done_before = 0 },
    repeats = 0, -- jobs admitted that max-pages does not count
    blocked_fetchers = {}, -- by id, those that wait for room in the backlog
  }
end

function crawl.open()
  records.fetch({ keys.layout, keys.state })
  layout.check()
  local state = records.get(keys.state)
  crawl.exists, crawl.state = state ~= nil, state or new_state()
  crawl.counts, crawl.limits = crawl.state.counts, records.peek(keys.limits)
end

function crawl.set_limits(limits)
  crawl.limits = limits
  records.put(keys.limits, limits)
end

function crawl.create(limits)
  crawl.exists, crawl.state.created, recounted = true, math.floor(call.now), true
  crawl.set_limits(limits)
  layout.write()
end

function crawl.note_first_job()
  local round = crawl.state.round
  round.began, round.planned = round.began or math.floor(call.now), round.planned or call.now
  is_announced = true -- The store is to learn when the round began.
end

-- Moves one job, or `count`, from one count to another. Without `from` they are newly admitted, and
-- without `to` they leave for another part of the crawl.
function crawl.move(from, to, count)
  local counts = crawl.counts
  count, recounted = count or 1, true
  if from then
    counts[from] = counts[from] - count
  else
    counts.admitted = counts.admitted + count
    if not crawl.state.round.began then
      crawl.note_first_job()
    end
  end
  if to then
    counts[to] = counts[to] + count
  else
    counts.admitted = counts.admitted - count
  end
end

-- Admits a job for a page that the crawl has had before, which max-pages does not count again.
function crawl.admit_again()
  crawl.move(nil, "waiting")
  crawl.state.repeats = crawl.state.repeats + 1
end

-- Counts jobs that have come to wait for a long time: at a paused site, at an origin that is down,
-- or for their not_before. A negative count takes them back.
function crawl.set_aside(count)
  local aside = (crawl.state.aside or 0) + count
  crawl.state.aside, recounted = aside > 0 and aside or nil, true
end

-- Whether no job is left but those that are set aside, and the store has all that it is due.
function crawl.is_settled()
  local counts, state = crawl.counts, crawl.state
  return counts.admitted == counts.done + counts.waiting and counts.waiting <= (state.aside or 0)
    and not state.unstored
end

-- Wakes those who wait for the end of the crawl, or for work on its store.
function crawl.announce()
  is_announced = true
end

function crawl.last_event()
  local event = redis.call("XREVRANGE", keys.events, "+", "-", "COUNT", 1)[1]
  return event and event[1] or "0"
end

-- Has the counts published and a possible end signalled, even if no job has moved.
function crawl.recount()
  recounted = true
end

function crawl.tally(name, count)
  tallies[name] = (tallies[name] or 0) + count
end

function crawl.tally_each(lines)
  tallied_lines[lines] = (tallied_lines[lines] or 0) + 1
end

-- Takes a page that is to be fetched again out of its round's figures. `lines` name its tallies.
function crawl.uncount(lines)
  tallied_lines[lines] = (tallied_lines[lines] or 0) - 1
  crawl.state.round.done_before = crawl.state.round.done_before + 1
end

function crawl.next_serial()
  local state = crawl.state
  state.serial = state.serial + 1
  return state.serial
end

-- Tells the workers to load the settings again. The time keeps versions apart across a rollback.
function crawl.renew_version()
  crawl.state.version = math.max(crawl.state.version + 1, math.floor(call.now))
end

function crawl.wake(fetchers)
  wakes = math.max(wakes or 0, fetchers or 1)
end

function crawl.read_maxmemory()
  crawl.state.maxmemory = tonumber(server.info("memory", "maxmemory"))
end

-- Whether every site has so long a gap between requests that work is better gathered.
function crawl.has_long_gaps()
  return crawl.limits.least_gap >= LONG_GAP_MS
end

-- Whether Redis is near maxmemory. Scripts may write past it, so they must hold back themselves.
function crawl.is_low_on_memory()
  if low_memory == nil then
    local most = (crawl.state.maxmemory or 0) * LOW_MEMORY_SHARE
    low_memory = most > 0 and (tonumber(server.info("memory", "used_memory")) or 0) > most
  end
  return low_memory
end

local function publish_counts()
  local counts = crawl.counts
  -- The key is only a copy for users, so the crawl goes on even if one has overwritten it.
  if not server.wrong_kind(keys.counts, "hash") then
    call.write("HSET", keys.counts, "admitted", counts.admitted, "waiting", counts.waiting,
      "fetching", counts.fetching, "parsing", counts.parsing, "updating", counts.updating,
      "done", counts.done)
  end
end

call.on_commit(function()
  if not crawl.exists then
    return
  end
  for lines, count in pairs(tallied_lines) do
    for name in string.gmatch(lines, "[^\n]+") do
      crawl.tally(name, count)
    end
  end
  for name, count in pairs(tallies) do
    call.write("HINCRBY", keys.tallies, name, count)
  end
  if recounted then
    publish_counts()
  end
  if is_announced or (recounted and crawl.is_settled()) then
    call.write("XADD", keys.events, "MAXLEN", 1, "*", "done", crawl.counts.done)
  end
  for _ = wakes and lists.length(keys.wake) + 1 or 1, wakes or 0 do
    lists.push(keys.wake, "1")
  end
  records.put(keys.state, crawl.state)
end)

return crawl
