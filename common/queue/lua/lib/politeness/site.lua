-- A site is the unit of a crawl's own politeness: a host, or a registered domain. It has queues, a
-- limit, and from them a place in the schedule.
--
-- A stored format: a site is packed by these names, and by those of limit.lua, loan.lua,
-- strain.lua, overflow.lua and the modules in lib/outage/, lib/wall/ and lib/render/.
--
--   queued          entries in its queues
--   backoff_until   the end of a back-off, and `backoff_count`, how many there were in a row
--   is_retry_after  the site asked for that back-off with a Retry-After
--   crawl_delay     the longest Crawl-delay of its origins, and `slowed_by`, that origin
--   awaits_probe    its next job waits for the end of a probe, a login, a refill or a render
--   aside           how many of its jobs the crawl counts as set aside; `aside_in` is the round
--                   in which it first had any, until it has no job left
--   limited_by      the shared limit that last turned it away, at `limited_at`
--   retry_at        when to ask that limit again; or `line`, the address whose line it is in
--   has_priorities  it has jobs of a priority other than 0
--   has_strikes     one of its origins has had some; see origin.lua
--   due             its score in the schedule
--   load            its score among the sites with most queued
--   response        its mean response time, in microseconds
local call = require("call")
local records = require("records")
local hashes = require("hashes")
local sorted = require("sorted")
local keys = require("keys")
local crawl = require("crawl")
local limit = require("limit")
local strain = require("strain")

local NEVER = limit.NEVER
local IDLE_MS = 60000
local MOST_DOUBLINGS = 4
local UNKNOWN_HOURS_MS = 1000 -- until a fetcher has said when a window is open
local SMOOTHING = 0.1

local site = {}
local loaded, paces, spans, has_advanced

call.on_begin(function()
  loaded, paces, spans, has_advanced = {}, {}, {}, false
end)

-- Says that something is due sooner than the fetchers think, or with false that one of them knows.
function site.note_advance(is_unknown)
  has_advanced = is_unknown ~= false
end

-- Returns the site's settings: a pace, its `backoff`, `max_outage` and `window`, and `reader`,
-- which is the agent that its robots.txt is read for, or "" if none.
function site.settings(name)
  if not crawl.limits.has_paces then
    return crawl.limits.pace
  end
  if not paces[name] then
    local own = hashes.get(keys.paces, name)
    paces[name] = own and cjson.decode(own) or crawl.limits.pace
  end
  return paces[name]
end

-- The least time between two requests, as the settings and robots.txt have it.
function site.gap(s)
  local set = site.settings(s.name)
  return math.max(set.delay, set.interval, s.crawl_delay or 0)
end

-- The pace of its settings, less what its Crawl-delay and its strain take away.
function site.pace(s)
  local set = site.settings(s.name)
  if s.slowdown then
    local connections, delay = strain.apply(s, set, site.gap(s))
    return { connections = connections, delay = delay, interval = set.interval }
  elseif (s.crawl_delay or 0) > set.delay then
    return { connections = set.connections, delay = s.crawl_delay, interval = set.interval }
  end
  return set
end

-- Reads many sites in one command, for site.get() to find.
function site.fetch(names)
  local wanted = {}
  for _, name in ipairs(names) do
    wanted[#wanted + 1] = not loaded[name] and keys.site .. name or nil
  end
  records.fetch(wanted)
end

function site.get(name)
  local s = loaded[name]
  if not s then
    s = records.get(keys.site .. name) or { queued = 0, busy = 0 }
    s.name, loaded[name] = name, s
  end
  return s
end

-- Its jobs that wait, wherever they are, but for those that wait for a time.
function site.waiting(s)
  return s.queued + (s.overflow or 0) + (s.parked or 0) + (s.held or 0) + (s.suspects or 0)
end

-- The first moment from `at` on that is within the window.
local function within_hours(window, at)
  if not spans[window] then
    spans[window] = cjson.decode(hashes.get(keys.windows, window) or "[]")
  end
  local from = math.max(at, call.now)
  for _, span in ipairs(spans[window]) do
    if from < span[2] then
      return span[1] > from and span[1] or at
    end
  end
  return from + UNKNOWN_HOURS_MS
end

-- When the next request may start, as far as is known now.
function site.ready_at(s)
  if s.unwritten or s.queued == 0 or s.paused or s.awaits_probe or s.line then
    return NEVER
  end
  local pace, window = site.pace(s), site.settings(s.name).window
  if limit.free_slots(s, pace) <= 0 then
    return NEVER
  end
  -- A Redis that restarted may have lost the latest requests, so its start counts as one.
  local at = math.max(limit.opens_at(s, pace, crawl.state.restarted or 0), s.backoff_until or 0,
    s.retry_at or 0)
  return window and within_hours(window, at) or at
end

function site.heed_crawl_delay(s, origin, delay)
  if delay > (s.crawl_delay or 0) or s.slowed_by == origin then
    s.crawl_delay, s.slowed_by = delay, origin
  end
end

function site.note_response_time(s, us)
  s.response = math.ceil(s.response and s.response + (us - s.response) * SMOOTHING or us)
end

-- Leaves the site alone for `ms`. If `escalating`, that doubles with each back-off since the site
-- last answered well.
function site.back_off(s, ms, escalating, asked)
  if escalating then
    ms = ms * 2 ^ (s.backoff_count or 0)
    s.backoff_count = math.min((s.backoff_count or 0) + 1, MOST_DOUBLINGS)
  end
  if call.now + ms > (s.backoff_until or 0) then
    s.backoff_until, s.is_retry_after = call.now + ms, asked or nil
  end
end

-- Has the site put behind the other due sites, if it is still due.
function site.lose_place(s)
  s.due = NEVER + 1
end

local function set_aside(s)
  local waiting = site.waiting(s)
  local aside = s.paused and waiting
    or s.parked and not s.unparking and s.parked + (s.queued == 0 and s.overflow or 0) or 0
  if aside ~= (s.aside or 0) then
    crawl.set_aside(aside - (s.aside or 0))
    s.aside = aside > 0 and aside or nil
  end
  s.aside_in = waiting > 0 and (s.aside_in or s.aside and crawl.state.round.number) or nil
end

local function schedule(s)
  if s.paused or s.parked or s.aside_in then
    set_aside(s)
  end
  local now = call.now
  local due = (s.queued > 0 or s.overflow or s.parked or s.held or s.suspects) and site.ready_at(s)
    or nil
  due = due and due < now and now or due
  -- A site that is already overdue keeps its place in the schedule.
  if due ~= s.due and not (due == now and s.due and s.due < due) then
    sorted.set(keys.due, s.name, due or false)
    has_advanced = has_advanced or (due and due < (s.due or NEVER))
    s.due = due
  end
end

local function rank(s)
  local load, waiting = s.load or 0, site.waiting(s)
  if (load == 0) ~= (waiting == 0) or math.abs(waiting - load) > load / 8 + 8 then
    sorted.set(keys.load, s.name, waiting > 0 and waiting)
    s.load = waiting
  end
end

local function ttl_of(s)
  if not (s.due or s.busy > 0 or s.paused or s.loan_host or s.is_needy or s.troubled
    or s.watched or s.rendering) then
    local pace = site.pace(s)
    return math.ceil(math.max(pace.delay, pace.interval, (s.backoff_until or 0) - call.now))
      + IDLE_MS
  end
end

-- Brings the schedule up to date with every site touched so far.
function site.reschedule()
  for _, s in pairs(loaded) do
    schedule(s)
  end
end

call.on_commit(function()
  for name, s in pairs(loaded) do
    schedule(s)
    rank(s)
    records.put(keys.site .. name, s, ttl_of(s))
    s.name = nil
  end
  if has_advanced then
    crawl.wake()
  end
end)

return site
