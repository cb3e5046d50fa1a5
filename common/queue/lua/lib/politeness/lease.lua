-- The granting of leases. A lease is a fetcher's right to one request, and takes a slot of its
-- site's limit and of each shared one. A lease with a `cause` takes none: the fetcher only records
-- its job as ended by that cause.
--
-- A stored format: a lease is packed as its site, entry, priority, cause and detail, and then the
-- names of its shared limits, or true if it is under a loan.
local call = require("call")
local calls = require("calls")
local server = require("server")
local lists = require("lists")
local hashes = require("hashes")
local sorted = require("sorted")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local limit = require("limit")
local shared_limit = require("shared_limit")
local site_limits = require("site_limits")
local site = require("site")
local address_line = require("address_line")
local loan = require("loan")
local origin = require("origin")
local entry = require("entry")
local frontier = require("frontier")
local jar = require("jar")
local parking = require("parking")
local witness = require("witness")
local outage = require("outage")
local wall = require("wall")
local suspicion = require("suspicion")
local admission = require("admission")
local rendering = require("rendering")

-- A fetcher has many jobs in flight, so its crash does not show which one was to blame. Each job
-- therefore has a risk by the crashes that it has seen, and a fetcher's total is capped. It gets up
-- to 32 jobs that have seen two crashes, or one that has seen three.
local CRASH_RISK = { [0] = 0, 0, 1 }
local MOST_CRASH_RISK = 32
local CRASH_RISK_WAIT_MS = 250
local DURABILITY_WAIT_MS = 50
local MOST_AHEAD_MS = 300 -- by which a lease may come before its request
local MOST_STEPS_IN_LINE = 500 -- in one turn
local MOST_MOVED = 2000 -- jobs that one turn parks or brings back

local TAKING_BACK = 8 -- putting a link off costs as much as moving so many

local lease = {}

-- A batch is one turn's leasing. It has the `worker`, its `room` and `crash_risk`, and the `runs`
-- so far. Of the room, `kept` is for the other sites that are due. `line` is the one being served.
-- It has `moved` so many jobs to their parking or back.

local function crash_risk_of(text)
  return CRASH_RISK[entry.crashes(text)] or MOST_CRASH_RISK
end

-- Leases each entry of `run`, which are all of one kind. What follows is packed into each lease
-- after its priority.
local function add_run(batch, run, priority, ...)
  local state, entries, name = crawl.state, run.entries, run.site
  local serial, count = state.serial, #entries
  local head, tail = cmsgpack.pack(name), cmsgpack.pack(priority, ...)
  for i = 1, count do
    hashes.set(batch.key, string.format("%d", serial + i),
      head .. cmsgpack.pack(entries[i]) .. tail)
  end
  if not entry.is_probe(entries[1]) then
    crawl.move("waiting", "fetching", count)
  end
  run.lease_id, state.serial = serial + 1, serial + count
  batch.room, batch.crash_risk = batch.room - count, batch.crash_risk + (run.crash_risk or 0)
  batch.runs[#batch.runs + 1] = calls.reply.run(run)
end

local function grant_unsent(batch, name, text, priority, cause, detail)
  add_run(batch, { site = name, entries = { text }, cause = cause, detail = detail }, priority,
    cause, detail or "")
end

local function turn_away(batch, s, request, retry_at)
  s.limited_by, s.limited_at = request.name, math.floor(call.now)
  if not request.is_address or crawl.state.logging_in then
    s.retry_at = retry_at
  elseif batch.line == request.name then
    s.line, batch.line_retry_at = request.name, retry_at
  else
    address_line.join(request.name, s, retry_at)
  end
end

-- Returns how many slots the shared limits offer the site. If none, the site waits for them.
local function ask_limits(batch, s, requests)
  local last = requests[#requests]
  local turn = last.is_address and batch.line ~= last.name and not crawl.state.logging_in
    and shared_limit.turn_of(last.key, last.asker)
  local free, refused, retry_at = 0, last, turn and turn.retry
  if not turn then
    free, refused, retry_at = site_limits.ask(requests)
  end
  if free == 0 then
    turn_away(batch, s, refused, retry_at)
  end
  return free
end

-- A site with no gap can lease several jobs at once. Further jobs of the same origin need no second
-- check of its robots.txt and health.
local function run_length(batch, s, pace, text, free)
  if free == 1 or batch.line or s.has_priorities or s.has_traps or pace.delay > 0
    or pace.interval > 0 or entry.crashes(text) > 0 or crawl.state.logging_in
    or crawl.limits.max_connections >= 0 then
    return 1
  end
  return math.min(free, limit.free_slots(s, pace), batch.room - batch.kept)
end

local function names_of(requests)
  local names = {}
  for i, request in ipairs(requests) do
    names[i] = request.name
  end
  return unpack(names)
end

-- Leases the site's first entry, `text`, if the shared limits allow it. With `start_at` it is for a
-- request at that later time, which only a loan can allow.
local function grant(batch, s, o, text, priority, start_at)
  local pace, set, host = site.pace(s), site.settings(s.name), entry.host(text, s.name)
  local address = origin.address(o, host)
  local is_lent = loan.covers(s, host, address, start_at or call.now)
  if start_at and not is_lent then
    return
  end
  local requests = not is_lent
    and site_limits.requests(batch.worker, s, pace, set, host, address)
  local free = not requests and pace.connections or ask_limits(batch, s, requests)
  if free == 0 then
    return
  end
  local texts = frontier.pop(s, priority, run_length(batch, s, pace, text, free))
  local state, count = crawl.state, #texts
  local lease_id = string.format("%d", state.serial + 1)
  limit.take(s, pace, lease_id, start_at or call.now)
  s.busy, s.retry_at, state.in_flight = s.busy + count - 1, nil, state.in_flight + count
  cluster.take_connection()
  local run = {
    lease_id = 0,
    start_in_ms = start_at and math.ceil(start_at - call.now),
    site = s.name,
    entries = texts,
    robots_digest = not string.find(text, "^[pP]") and o.robots_digest,
    cookies = state.has_cookies and jar.lines(host),
    address = address,
    checks_address = address ~= host and site_limits.address_pace(set),
    reports_write = s.unwritten,
  }
  if entry.crashes(text) > 0 then
    run.crash_risk = crash_risk_of(text)
  end
  if o.failing_since and entry.is_probe(text) then
    outage.note_probe(s, entry.origin(text), text)
  elseif witness.is_wanted(o) then
    s.wants_witness = true
  end
  if not requests then
    s.loan_busy = s.loan_busy + count
    return add_run(batch, run, priority, false, "", true)
  end
  local is_in_line = batch.line == requests[#requests].name
  local waiting = is_in_line and address_line.length(batch.line) - 1 or 0
  run.reports_write = site_limits.take(requests, lease_id, count, waiting) or run.reports_write
  add_run(batch, run, priority, false, "", names_of(requests))
  loan.consider(s, requests, host, address)
end

-- A cause that begins with "down:" tells the fetcher that the page is missing through an outage.
local function fail_for_origin(batch, s, o, text, priority)
  local is_missed = o.is_given_up and entry.is_patient(text)
  grant_unsent(batch, s.name, text, priority, (is_missed and "down:" or "") .. o.cause, o.detail)
  outage.review(s)
end

local function count_moved(batch, s, count)
  batch.moved = batch.moved + count
  if batch.moved >= MOST_MOVED or s.unparking then
    s.retry_at = call.now + 1
  end
end

local function offer_at_wall(batch, s, name, o, text, priority)
  local verdict = wall.judge_job(s, name)
  if verdict == "park" then
    count_moved(batch, s, parking.park(s, name, priority))
  elseif verdict == "fail" then
    frontier.pop(s, priority, 1)
    grant_unsent(batch, s.name, text, priority, "down:blocked", o.wall.detail)
  end
  s.awaits_probe = verdict == "wait" or nil
  outage.review(s)
end

-- Leases the job if its origin is ready or down. Otherwise it waits for a probe.
local function offer_job(batch, s, name, o, text, priority)
  local standing = origin.standing(s, o)
  if o.is_down and entry.is_patient(text) then
    count_moved(batch, s, parking.park(s, name, priority))
    outage.review(s)
  elseif (o.wall or o.is_halted) and entry.is_patient(text)
    and priority < frontier.LOGIN_PRIORITY then
    offer_at_wall(batch, s, name, o, text, priority)
  elseif standing == "ready" then
    site.heed_crawl_delay(s, name, site.settings(s.name).reader ~= "" and o.crawl_delay or 0)
    grant(batch, s, o, text, priority)
  elseif standing == "down"
    or (standing == "asking" and o.cause and entry.skips_probe_wait(text)) then
    frontier.pop(s, priority, 1)
    -- Only the jobs that waited for the failed probe fail with it. A later job gets a new probe.
    if site.waiting(s) == (s.parked or 0) and standing == "down" then
      origin.change(s, name).down_until = nil
    end
    fail_for_origin(batch, s, o, text, priority)
  elseif standing == "asking" then
    s.awaits_probe = true
  else
    outage.ask(s, name, text)
  end
end

-- Whether a lease would outlast a kill of Redis. A folder's own Redis takes only snapshots, until
-- `trawl crawl` sees from keys.folder that a job must not be sent twice, and turns on the
-- append-only file. The login is exempt, since it is sent again in every round anyway.
local function is_durable(batch)
  if batch.is_durable == nil then
    batch.is_durable = redis.call("EXISTS", keys.folder) == 0
      or (server.info("persistence", "aof_enabled") == "1"
        and server.info("persistence", "aof_rewrite_in_progress") == "0"
        and server.info("persistence", "aof_rewrite_scheduled") == "0"
        and server.info("persistence", "aof_last_bgrewrite_status") == "ok")
    if not batch.is_durable then
      call.write("SET", keys.folder, "wants_aof")
    end
  end
  return batch.is_durable
end

local function offer_next(batch, s)
  if s.unparking then
    return count_moved(batch, s, parking.go_on(s))
  end
  local text, priority = frontier.first(s)
  if not text then
    return
  elseif s.has_traps and admission.take_back(s, text, priority) then
    return count_moved(batch, s, TAKING_BACK)
  elseif crawl.state.rendering and priority < frontier.RESOURCE_PRIORITY
    and rendering.holds_back(s) then
    return
  end
  local name = entry.origin(text)
  local o = origin.get(s, name)
  if crawl.state.logging_in and priority < frontier.LOGIN_PRIORITY then
    s.awaits_probe = true
  elseif batch.crash_risk + crash_risk_of(text) > MOST_CRASH_RISK then
    site.back_off(s, CRASH_RISK_WAIT_MS)
  elseif entry.is_unsafe(text) and priority < frontier.LOGIN_PRIORITY and not is_durable(batch) then
    site.back_off(s, DURABILITY_WAIT_MS)
  elseif entry.is_timer(text) then
    frontier.pop(s, priority, 1)
    suspicion.review(s, name)
  elseif entry.is_probe(text) then
    grant(batch, s, o, text, priority)
  else
    offer_job(batch, s, name, o, text, priority)
  end
end

local function is_stopped()
  local state = crawl.state
  if state.in_flight == 0 then
    state.login_waits = nil
  end
  return state.paused or state.login_waits or state.is_restoring or not cluster.is_ready()
end

local function may_lease(batch)
  return batch.room > batch.kept and not is_stopped()
    and (crawl.limits.max_connections < 0 or cluster.spare_connections() > 0)
end

local function serve_site(batch, name)
  local s = site.get(name)
  while site.ready_at(s) <= call.now and may_lease(batch) do
    offer_next(batch, s)
  end
  site.lose_place(s)
end

local function serve_line(batch, name)
  batch.line, batch.line_retry_at = name, nil
  address_line.set_due(name, call.now)
  for _ = 1, MOST_STEPS_IN_LINE do
    local s, room = may_lease(batch) and address_line.first(name), batch.room
    if not s then
      break
    elseif s.line == name then
      s.line = nil
      while batch.room == room and site.ready_at(s) <= call.now do
        offer_next(batch, s)
      end
    end
    if batch.line_retry_at then
      address_line.set_due(name, batch.line_retry_at)
      break
    end
    address_line.advance(name, s)
  end
  if not address_line.first(name) then
    shared_limit.give_up_turn({ key = site_limits.key(name), asker = site_limits.asker(name) })
  end
  batch.line = nil
end

-- Returns the sites and the lines that are due, and a table that has the lines. The two kinds take
-- turns at coming first, in case there is no room for all.
local function find_due(most)
  local due, is_line = {}, {}
  for name in pairs(crawl.state.logging_in or is_line) do
    due[#due + 1] = name
  end
  if not crawl.state.logging_in then
    site.reschedule()
    due = sorted.up_to(keys.due, call.now, most)
    site.fetch(due)
    for i, name in ipairs(sorted.up_to(keys.lines, call.now, most)) do
      table.insert(due, crawl.state.serial % 2 == 0 and i or #due + 1, name)
      is_line[name] = true
    end
  end
  return due, is_line
end

local function grant_due(batch)
  frontier.queue_due_jobs()
  local due, is_line = find_due(batch.room)
  for i, name in ipairs(due) do
    batch.kept = batch.room - math.ceil(batch.room / (#due - i + 1))
    if not may_lease(batch) then
      break
    elseif is_line[name] then
      serve_line(batch, name)
    else
      serve_site(batch, name)
    end
  end
end

-- Leases the next job of a site whose only request has just ended, for the fetcher to start when
-- the gap has passed. The site then need not go through the schedule, which halves its cost.
local function grant_ahead(batch, s)
  local text, priority
  if s.busy == 0 and s.queued > 0 and s.loan_until
    and not (s.troubled or s.watched or s.unparking or s.rendering) then
    text, priority = frontier.first(s)
  end
  local name = text and entry.is_ordinary(text) and entry.origin(text)
  local o = name and origin.get(s, name)
  if o and origin.standing(s, o) == "ready" and not o.wall
    and (o.crawl_delay or 0) <= (s.crawl_delay or 0) then
    local at = site.ready_at(s)
    if at > call.now and at <= call.now + MOST_AHEAD_MS then
      grant(batch, s, o, text, priority, at)
    end
  end
end

-- Leases up to `room` jobs that can start now, and with up to half of the room some that the sites
-- `ahead` can start soon. `crash_risk` is the total of the fetcher's present leases. Returns the
-- runs, how many leases they have, and how many of those start later.
function lease.grant(id, room, crash_risk, ahead)
  local batch = { worker = id, key = keys.leases .. id, room = room, kept = 0,
    crash_risk = crash_risk, runs = {}, moved = 0 }
  for _, packed in ipairs(lists.pop(keys.to_fail, room)) do
    local name, text, cause, detail = cmsgpack.unpack(packed)
    grant_unsent(batch, name, text, 0, cause, detail)
  end
  if may_lease(batch) then
    grant_due(batch)
  end
  local room_before = batch.room
  batch.kept = room / 2
  for _, s in ipairs(ahead) do
    if may_lease(batch) and not crawl.state.logging_in and crawl.limits.max_connections < 0 then
      grant_ahead(batch, s)
    end
  end
  return batch.runs, room - batch.room, room_before - batch.room
end

-- When a fetcher with `room` for more leases should take its next turn, unless it is woken first.
-- Also returns the time by which it must come if it waits for more sites to be due.
function lease.next_at(room)
  if crawl.limits.max_connections < 0 or is_stopped() then
    cluster.want_connections(0)
    if is_stopped() then
      return limit.NEVER
    end
    return frontier.next_at()
  end
  frontier.queue_due_jobs()
  local at = frontier.next_at()
  local sites = at <= call.now and math.max(#sorted.up_to(keys.due, call.now, room), 1) or 0
  return cluster.want_connections(math.min(sites * crawl.limits.pace.connections, room)) and at
    or limit.NEVER
end

return lease
