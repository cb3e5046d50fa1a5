-- The limits that sites and crawls share: "host:<name>", "domain:<name>" and "address:<address>".
-- They lie under one prefix, beside "fetcher:<id>", the time until which that worker is alive.
--
-- Each crawl keeps to its own pace, and all together keep to the most generous one. Those who are
-- turned away get their turns in order.
--
-- A request for a limit is a table: its `key`, `is_address`, the `crawl`, the `asker` within that
-- crawl, its `site`, the `worker`, the fields of a pace, and `crawl_delay`.
--
-- A stored format: a shared limit is packed by these names.
--
--   crawls       by name, a limit with its pace, when it last `asked` and `took`, and its `slots`
--                by worker. An address's `flooded` is when the requests written so far were due.
--   turns        by asker: its `crawl`, `since` when it waits, when it will `retry`, `lacks_slot`,
--                and for how many more of its sites the turn is `left`
--   held_until   the end of a back-off, or of a wait for the group, which `lacks_slot` or time
--   crawl_delay  the longest, which the asker `slowed_by` has given, valid until `slowed_until`
--   site         that asked last, and `is_alone` if it also asked the time before
--   loan         see loan.lua
local call = require("call")
local records = require("records")
local limit = require("limit")

local LEAST_POLL_MS, MOST_POLL_MS = 10, 250 -- for a slot, of which nobody announces the return
local GRACE_MS = 250 -- for an asker to come for its turn
local ABSENT_MS = 2000 -- after which an idle crawl's pace no longer counts
local BUSY_MS = 24 * 3600 * 1000 -- for which slots are remembered if nobody ever asks again
local MOST_IN_A_TURN = 16 -- sites of one line
local NO_TURNS = {}

local shared_limit = {}
local changed

call.on_begin(function()
  changed = {}
end)

-- Returns the limit, which is then stored at the end of the call.
function shared_limit.open(key)
  local shared = changed[key] or records.get(key) or { crawls = {} }
  changed[key] = shared
  return shared
end

local open = shared_limit.open

function shared_limit.check_access(prefix)
  if not redis.acl_check_cmd("SET", prefix .. "fetcher:", "") then
    call.refuse("REFUSED Redis's user lacks the right ~" .. prefix .. "*, under which the crawls "
      .. "of a politeness-group share their limits; grant it with ACL SETUSER")
  end
end

function shared_limit.keep_alive(prefix, worker, ms)
  shared_limit.check_access(prefix)
  records.put(prefix .. "fetcher:" .. worker, call.now + ms, math.ceil(ms) + GRACE_MS)
end

local function gap_of(pace)
  return pace.delay > pace.interval and pace.delay or pace.interval
end

function shared_limit.heed_crawl_delay(shared, asker, crawl_delay)
  if shared.slowed_by == asker or crawl_delay > (shared.crawl_delay or 0)
    or (shared.crawl_delay and shared.slowed_until < call.now) then
    local has = crawl_delay > 0 or nil
    shared.crawl_delay, shared.slowed_by = has and crawl_delay, has and asker
    shared.slowed_until = has and call.now + 2 * crawl_delay + ABSENT_MS
  end
end

-- Returns the request's crawl's part of the limit, with the request's pace.
function shared_limit.enter(shared, request)
  local own = shared.crawls[request.crawl] or { busy = 0, slots = {} }
  shared_limit.heed_crawl_delay(shared, request.asker, request.crawl_delay)
  own.connections, own.interval, own.asked = request.connections, request.interval, call.now
  own.delay = math.max(request.delay, shared.crawl_delay or 0)
  shared.crawls[request.crawl] = own
  return own
end

-- Takes what has been lent to another site out of the pace `own`. Returns the slots that are lent.
local function deduct_loan(shared, request, own)
  local loan = shared.loan
  if loan.void_at < call.now then
    shared.loan = nil
    return 0
  elseif loan.site == request.site and not request.is_address then
    return 0 -- The site's own limit counts what it has borrowed.
  elseif loan.is_open and not (request.is_address and loan.crawl == request.crawl) then
    return math.huge
  elseif loan.is_open and own.interval > 0 then
    own.interval = own.interval / math.max(1 - own.interval / loan.gap, 1 / 2)
  end
  return loan.slots
end

-- Frees the slots of workers whose time has run out, as those of a crawl that has died.
local function drop_dead(shared, request)
  local prefix = string.match(request.key, "^.-_shared:") .. "fetcher:"
  for _, each in pairs(shared.crawls) do
    for worker, count in pairs(each.slots) do
      if worker ~= request.worker and (records.get(prefix .. worker) or 0) < call.now then
        each.slots[worker], each.busy = nil, each.busy - count
        if each.unwritten and string.find(each.unwritten, worker, 1, true) == 1 then
          each.unwritten = nil
        end
      end
    end
  end
end

local function own_opening(each)
  return math.max(limit.opens_at(each, each, 0), each.flooded or 0), limit.free_slots(each, each)
end

-- Returns all crawls' use as one limit, with the most generous pace.
local function sum_up(shared, own)
  local all = { busy = 0, last = 0, paced_at = 0, connections = 0 }
  local generous = own
  for name, each in pairs(shared.crawls) do
    if each.busy == 0 and math.max(each.asked, each.last or 0) + gap_of(each) + ABSENT_MS < call.now
    then
      shared.crawls[name] = nil
    else
      all.busy, all.unwritten = all.busy + each.busy, all.unwritten or each.unwritten
      all.last = math.max(all.last, each.last or 0)
      all.paced_at = math.max(all.paced_at, each.took or 0, each.paced_at or 0)
      all.flooded = math.max(all.flooded or 0, each.flooded or 0)
      all.connections = math.max(all.connections, each.connections)
      generous = gap_of(each) < gap_of(generous) and each or generous
    end
  end
  all.delay, all.interval = math.max(generous.delay, shared.crawl_delay or 0), generous.interval
  all.unwritten = limit.needs_write(all) and all.unwritten or nil
  all.flooded = all.interval > 0 and all.flooded or nil
  return all
end

-- Returns when the clocks allow a request, how many slots are free, and the gap between turns.
local function opening(shared, own)
  local at, free = own_opening(own)
  local gap, first = gap_of(own), next(shared.crawls)
  if next(shared.crawls, first) then
    local all = sum_up(shared, own)
    local all_at, all_free = own_opening(all)
    at, free, gap = math.max(at, all_at), math.min(free, all_free), gap_of(all)
  end
  return math.max(at, shared.held_until or 0), free, gap
end

-- Counts the askers that have waited longer. One that its own crawl's pace holds back has no claim.
local function count_ahead(shared, request, at)
  local own_turn, ahead = shared.turns[request.asker], 0
  for asker, turn in pairs(shared.turns) do
    local theirs = shared.crawls[turn.crawl]
    if not theirs or turn.retry + GRACE_MS < call.now then
      shared.turns[asker] = nil
    elseif not own_turn or turn.since < own_turn.since then
      local their_at, their_free = own_opening(theirs)
      local is_ready = turn.crawl == request.crawl or (their_free > 0 and their_at <= at)
      ahead = ahead + (is_ready and 1 or 0)
    end
  end
  shared.turns = next(shared.turns) and shared.turns or nil
  return ahead
end

local function wait_in_turn(shared, request, at, lacks_slot)
  local turn = (shared.turns or NO_TURNS)[request.asker]
    or { crawl = request.crawl, since = call.now }
  local poll_ms = math.min(math.max((call.now - turn.since) / 2, LEAST_POLL_MS), MOST_POLL_MS)
  turn.retry, turn.lacks_slot = at > call.now and at or call.now + poll_ms, lacks_slot or nil
  shared.turns = shared.turns or {}
  shared.turns[request.asker] = turn
  return turn.retry
end

-- Returns how many slots may be taken now. If none, also returns when to ask again, and keeps the
-- asker's turn until then.
function shared_limit.ask(request)
  local shared = open(request.key)
  local own = shared_limit.enter(shared, request)
  local lent = shared.loan and deduct_loan(shared, request, own) or 0
  local at, free, gap = opening(shared, own)
  if free <= lent then
    drop_dead(shared, request)
    at, free, gap = opening(shared, own)
  end
  shared.is_alone, shared.site = shared.site == request.site or nil, request.site
  free = free - lent
  local ahead = shared.turns and count_ahead(shared, request, math.max(at, call.now)) or 0
  if at <= call.now and free > ahead and (ahead == 0 or gap == 0) then
    return (gap > 0 or gap_of(own) > 0) and 1 or free - ahead
  end
  local turn_at = ahead > 0 and math.max(at, call.now - gap / 2) + ahead * gap or at
  local lacks_slot = free <= ahead or (at == shared.held_until and shared.lacks_slot)
  return 0, wait_in_turn(shared, request, turn_at, lacks_slot)
end

-- Returns the asker's turn, if it is waiting for one.
function shared_limit.turn_of(key, asker)
  local turns = (records.get(key) or changed[key] or {}).turns
  return turns and turns[asker]
end

function shared_limit.give_up_turn(request)
  local shared = open(request.key)
  if shared.turns then
    shared.turns[request.asker] = nil
    shared.turns = next(shared.turns) and shared.turns or nil
  end
end

-- A line's turn lasts until each of its sites has had a request, so that a site in a long line gets
-- as much as one in a short line. The line then goes to the end of the turns.
local function use_turn(shared, request, waiting)
  local turn = (shared.turns or NO_TURNS)[request.asker]
  local left = math.min(turn and turn.left or MOST_IN_A_TURN - 1, waiting)
  if left == 0 then
    shared_limit.give_up_turn(request)
  end
  if waiting > 0 then
    wait_in_turn(shared, request, call.now + request.interval)
    shared.turns[request.asker].left = left > 0 and left - 1 or nil
  end
end

-- Takes `count` of the slots that shared_limit.ask() has offered. `waiting` more sites are in the
-- asker's line. Returns whether the limit must hear when the request is written.
function shared_limit.take(request, lease_id, count, waiting)
  local shared = open(request.key)
  local own, worker = shared.crawls[request.crawl], request.worker
  limit.take(own, own, worker .. lease_id, call.now)
  own.busy, own.slots[worker] = own.busy + count - 1, (own.slots[worker] or 0) + count
  own.took = call.now
  use_turn(shared, request, request.is_address and waiting or 0)
  -- One host's slow connect must not hold up an address. See shared_limit.mark_written().
  if request.is_address and own.unwritten then
    own.unwritten, own.paced_at = nil, call.now
    return true
  end
  return own.unwritten ~= nil
end

-- `holder` has the `crawl`, the `asker` and the `worker` of the request that took the slot.
--
-- Requests to an address that all connect slowly may be written together. The address then rests
-- for as long as they should have taken.
function shared_limit.mark_written(key, is_address, holder, lease_id, at)
  local own = open(key).crawls[holder.crawl]
  if own and is_address then
    own.flooded = own.interval >= limit.RATE_SLACK_MS
      and math.max((own.flooded or 0) + own.interval, at) or nil
  elseif own then
    limit.mark_written(own, holder.worker .. lease_id, at)
  end
end

-- Leaves the limit alone for `ms`, whoever asks.
function shared_limit.hold(key, ms, lacks_slot)
  local shared = open(key)
  shared.lacks_slot = lacks_slot or nil
  shared.held_until = math.max(shared.held_until or 0, call.now + ms)
end

function shared_limit.release(key, holder, lease_id, tried, at, crawl_delay)
  local shared, worker = open(key), holder.worker
  local own = shared.crawls[holder.crawl]
  local count = own and own.slots[worker]
  if count then
    own.slots[worker] = count > 1 and count - 1 or nil
    limit.release(own, own, own.unwritten and worker .. lease_id or lease_id, tried, at)
  end
  if crawl_delay then
    shared_limit.heed_crawl_delay(shared, holder.asker, crawl_delay)
  end
end

-- The names of the other crawls that use the limit.
function shared_limit.others(key, crawl_name)
  local names = {}
  for name, each in pairs((records.get(key) or { crawls = {} }).crawls) do
    local used_at = math.max(each.asked, each.last or 0)
    if name ~= crawl_name and (each.busy > 0 or used_at + gap_of(each) + ABSENT_MS > call.now) then
      names[#names + 1] = name
    end
  end
  table.sort(names)
  return names
end

-- When the limit will no longer hold anyone back.
local function end_of(shared)
  local at = math.max(call.now, shared.held_until or 0, shared.slowed_until or 0,
    shared.loan and shared.loan.void_at or 0)
  for _, each in pairs(shared.crawls) do
    at = math.max(at, call.now + (each.busy > 0 and BUSY_MS or gap_of(each)), each.flooded or 0)
  end
  for _, turn in pairs(shared.turns or NO_TURNS) do
    at = math.max(at, turn.retry)
  end
  return at
end

call.on_commit(function()
  for key, shared in pairs(changed) do
    records.put(key, shared, math.ceil(end_of(shared) - call.now) + GRACE_MS)
  end
end)

return shared_limit
