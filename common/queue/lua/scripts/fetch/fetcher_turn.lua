-- A fetcher's turn: reports what its requests came to, and leases the next ones. The jobs and the
-- captures of its deliveries have been stored just before, in the same transaction.
--
-- Args     then steps
-- Keeps    a limit's slots equal its leases; a job is in one place, and the counts balance
-- Replay   safe: a step about a lease does nothing once that lease is gone
local call = require("call")
local calls = require("calls")
local args = require("args")
local lists = require("lists")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local capacity = require("capacity")
local worker = require("worker")
local limit = require("limit")
local loan = require("loan")
local site_limits = require("site_limits")
local site = require("site")
local origin = require("origin")
local entry = require("entry")
local frontier = require("frontier")
local findings = require("findings")
local lease = require("lease")
local lease_end = require("lease_end")
local stage = require("stage")
local user_lists = require("user_lists")
local jar = require("jar")
local login = require("login")

local LOW_MEMORY_ROOM = 8
local NONE_ALIKE = { lease_id = {} }
local AMPLE_QUEUE = 4 -- jobs that keep a site busy while the parsers rest

-- A fetcher that is busy with many sites which all have long gaps gathers its work in fewer turns.
local BUSY_SITES, AMPLE_ROOM = 4, 256
local LATE_SHARE, MOST_LATE_MS = 1 / 10, 20 -- of the shortest gap, by which a site may be kept
local GATHER_SHARE, MOST_GATHER_MS = 1 / 3, 100 -- the same, for reports

-- `turn` has the script's arguments, and gathers the `deliveries`, the leases `given_back`, the
-- sites `released`, and by lease id when requests were `written`.
local steps = {}

local function time_of(turn, at_us)
  return call.now - (turn.sent_us - at_us) / 1000
end

-- Returns the lease, or nil if the fetcher did not have it.
local function release(turn, result, found)
  local leased = found or lease_end.find(turn.worker, result.lease_id)
  if leased then
    local written_us = turn.written[leased.id]
    if written_us then
      turn.written[leased.id] = nil
      lease_end.mark_written(turn.worker, leased, time_of(turn, written_us))
    end
    turn.released[#turn.released + 1] =
      lease_end.release(turn.worker, leased, result, time_of(turn, result.at_us))
  end
  return leased
end

function steps.written(step, turn)
  turn.written[step.lease_id] = step.at_us
end

local function mark_written(turn)
  for lease_id, at_us in pairs(turn.written) do
    local leased = lease_end.find(turn.worker, lease_id)
    if leased then
      lease_end.mark_written(turn.worker, leased, time_of(turn, at_us))
    end
  end
end

function steps.release(_, turn)
  release(turn, args.read("lease_result"))
end

function steps.requeue(step, turn)
  local result = args.read("lease_result")
  local leased = release(turn, result)
  if leased and leased.is_doubted then
    lease_end.hold(leased, result, { retry = step.entry, retry_at = call.now + step.wait_ms })
  elseif leased then
    frontier.requeue(step.site, step.entry, step.wait_ms, step.priority)
  end
end

function steps.deliver(step, turn)
  step.result = args.read("lease_result")
  step.alike = step.count > 0 and args.columns("alike", step.count) or NONE_ALIKE
  turn.deliveries[#turn.deliveries + 1] = step
end

function steps.readdress(step, turn)
  local leased = lease_end.find(turn.worker, step.lease_id)
  if leased then
    table.insert(turn.given_back, leased)
    origin.change(site.get(leased.site), entry.origin(leased.entry)).address = step.address
  end
end

function steps.from_group(step, turn)
  for _, leased in ipairs(cluster.hear_group(turn.worker, step.packed)) do
    table.insert(turn.given_back, leased)
  end
end

function steps.up(step)
  findings.note("up", step.site, step.origin, step.digest, step.robots_txt, step.crawl_delay)
end

function steps.failing(step)
  findings.note("failing", step.site, step.origin, step.cause, step.detail, step.for_good)
end

function steps.answers(step)
  findings.note("answers", step.site, step.origin)
end

function steps.forget(step)
  findings.note("forget", step.site, step.origin)
end

function steps.window(step)
  hashes.set(keys.windows, step.text, step.spans)
end

function steps.cookie(step)
  jar.put(step)
end

function steps.cookies_used(step)
  jar.note_use(step.domain, step.path, step.jar)
end

local function discard(turn, delivery)
  stage.discard(turn.worker .. ":" .. delivery.result.lease_id, true)
  for _, lease_id in ipairs(delivery.alike.lease_id) do
    stage.discard(turn.worker .. ":" .. lease_id, true)
  end
end

-- Ends all the leases of a delivery. Returns the first, or nil if the fetcher did not have them.
local function release_all(turn, delivery)
  local result, alike = delivery.result, delivery.alike
  local leased = lease_end.find(turn.worker, result.lease_id)
  if not leased then
    return nil
  end
  local are_ended = delivery.count == 0
    or lease_end.release_alike(turn.worker, leased, result, alike)
  release(turn, result, leased)
  for i = 1, are_ended and 0 or delivery.count do
    result.lease_id, result.response_us = alike.lease_id[i], tonumber(alike.response_us[i])
    result.bytes = 0
    release(turn, result)
  end
  return leased
end

-- Whether neither a caller nor its own site is waiting for what a lease's page holds.
local function can_wait(leased)
  return crawl.has_long_gaps() and leased.priority == 0
    and not entry.has_object(leased.entry)
    and (leased.cause or site.get(leased.site).queued >= AMPLE_QUEUE)
end

-- Hands on the deliveries from `first` to `last`, as far as the backlog has room. Returns the first
-- that it has not.
local function hand_on(turn, first, last)
  local room, ids, entries, bytes, count = capacity.backlog_room(), {}, {}, 0, 0
  local may_wait = true
  while first <= last and turn.deliveries[first].bytes <= room - bytes do
    local delivery = turn.deliveries[first]
    local leased = release_all(turn, delivery)
    if leased and leased.is_doubted then
      lease_end.hold(leased, delivery.result, { delivery = { lease_id = leased.id,
        entry = delivery.entry, bytes = delivery.bytes, job = turn.worker .. ":" .. leased.id } })
    elseif leased then
      count, bytes = count + 1, bytes + delivery.bytes
      ids[count], entries[count] = leased.id, delivery.entry
      for i = 1, delivery.count do
        count = count + 1
        ids[count], entries[count] = delivery.alike.lease_id[i], delivery.alike.entry[i]
      end
      may_wait = may_wait and can_wait(leased)
    end
    first = first + 1
  end
  if count > 0 then
    stage.hand("fetching", "parse", ids, entries, bytes, may_wait)
  end
  return first
end

-- Returns how many of the last results found no room. The first goes alone, because an empty
-- pipeline has room for one page of any size.
local function deliver(turn, is_open)
  local ids, count = {}, #turn.deliveries
  for i = 1, count do
    ids[i] = turn.deliveries[i].result.lease_id
  end
  hashes.fetch(keys.leases .. turn.worker, ids)
  local is_empty = capacity.backlog_jobs() == 0
  local left = is_open and is_empty and hand_on(turn, 1, math.min(count, 1)) or 1
  left = is_open and left <= count and hand_on(turn, left, count) or left
  local undelivered = 0
  for i = left, count do
    undelivered = undelivered + 1 + turn.deliveries[i].count
    if hashes.get(keys.leases .. turn.worker, ids[i]) then
      discard(turn, turn.deliveries[i])
    end
  end
  return undelivered
end

-- The retired worker's deliveries came with this call, and nothing else would remove them.
local function refuse_retired(turn)
  while args.remain() do
    local name = args.text()
    local step = args.read(name)
    if name == "deliver" then
      steps.deliver(step, turn)
      discard(turn, step)
    elseif name == "release" or name == "requeue" then
      args.read("lease_result")
    end
  end
  return redis.error_reply(worker.RETIRED)
end

-- The last time at which a site is due, from `at` until `latest`.
local function last_due(at, latest)
  local last = redis.call("ZREVRANGEBYSCORE", keys.due, latest, at, "WITHSCORES", "LIMIT", 0, 1)
  return tonumber(last[2]) or at
end

-- For how long a fetcher may keep its reports. A delay runs from a request's end, so nothing is
-- lost by reporting that end late in the delay. Under a rate, its slot may be needed at once.
local function gather_ms_for(limits)
  local ms = math.min(limits.least_gap * GATHER_SHARE, MOST_GATHER_MS)
  return (limits.has_paces or limits.pace.interval > 0) and ms or 2 * ms
end

-- Sets when the fetcher is to come back. A busy one waits for the sites that are due at nearly the
-- same time, which then stay together. With leases ahead, it has only reports to come back for.
local function plan_wait(reply, room, granted, ahead)
  local at, latest = lease.next_at(room)
  local late_ms = math.min(crawl.limits.least_gap * LATE_SHARE, MOST_LATE_MS)
  local gather_ms = ahead >= BUSY_SITES and gather_ms_for(crawl.limits)
  if lists.first(keys.to_fail) then
    at = call.now
  elseif latest and granted > 1 and room > 0 and crawl.has_long_gaps() and at > call.now
    and at < call.now + (gather_ms or 2 * late_ms) then
    at, reply.is_gathering = last_due(at, math.min(at + late_ms, latest)), true
  elseif gather_ms and at > call.now + gather_ms then
    at, reply.is_gathering = call.now + gather_ms, true
  end
  reply.wait_ms = at < limit.NEVER and math.max(math.ceil(at - call.now), 0) or -1
end

local function sites_to_lease_ahead(turn, room)
  local is_busy = #turn.released >= BUSY_SITES and crawl.has_long_gaps()
  return is_busy and room >= AMPLE_ROOM and turn.released or {}
end

local function grant(turn, reply, is_blocked)
  local room, granted, ahead = turn.version == crawl.state.version and turn.room or 0, 0, 0
  if is_blocked then
    reply.wait_ms = -1
    cluster.want_connections(0)
  else
    if room > 0 and turn.unsent_bytes == 0 then
      local most = crawl.is_low_on_memory() and math.min(room, LOW_MEMORY_ROOM) or room
      reply.runs, granted, ahead = lease.grant(turn.worker, most, turn.crash_risk,
        sites_to_lease_ahead(turn, most))
    end
    plan_wait(reply, room - granted, granted, ahead)
  end
  -- This fetcher will come back for whatever is due. Another is woken only if this one has no room.
  site.reschedule()
  site.note_advance(reply.wait_ms >= 0 and granted >= turn.room and turn.unsent_bytes == 0)
end

local function run(turn)
  local me, state = worker.find(turn.worker), crawl.state
  turn.deliveries, turn.given_back, turn.released, turn.written = {}, {}, {}, {}
  if not me then
    return refuse_retired(turn)
  end
  args.dispatch(steps, turn)
  lease_end.give_back(turn.worker, turn.given_back)
  -- While the parsers' list is unusable, the fetcher keeps its results, as for a full backlog.
  local is_open = not ((turn.deliveries[1] or turn.unsent_bytes > 0)
    and user_lists.problem_with(keys.parse))
  local reply = { version = state.version, now = call.now, undelivered = deliver(turn, is_open) }
  mark_written(turn)
  loan.tend()
  if crawl.counts.waiting > 0 then
    login.log_in_if_due()
  end
  reply.backlog_room = is_open and capacity.backlog_room() or 0
  local is_blocked = reply.undelivered > 0 or reply.backlog_room <= turn.unsent_bytes
  state.blocked_fetchers[turn.worker] = is_blocked or nil
  grant(turn, reply, is_blocked)
  if state.in_flight > 0 then
    site_limits.keep_alive(turn.worker, me)
  end
  for i, event in ipairs(origin.events) do
    origin.events[i] = calls.reply.event(event)
  end
  reply.events, reply.frontier_has_room = origin.events, capacity.inbox_room() > 0
  reply.may_overtake = state.has_several_parsers
  reply.group, reply.for_group = crawl.limits.group, cluster.for_group(turn.worker)
  return calls.reply.fetcher_turn(reply)
end

return { run = run }
