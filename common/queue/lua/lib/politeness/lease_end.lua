-- What a fetcher reports of its leases, and what becomes of them when it is lost.
local call = require("call")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local meter = require("meter")
local limit = require("limit")
local strain = require("strain")
local shared_limit = require("shared_limit")
local site_limits = require("site_limits")
local site = require("site")
local address_line = require("address_line")
local loan = require("loan")
local origin = require("origin")
local entry = require("entry")
local frontier = require("frontier")
local stage = require("stage")
local witness = require("witness")
local outage = require("outage")

local FATAL_CRASHES = 6

local lease_end = {}

local NO_LIMITS = {}
local last_worker, last_key

call.on_begin(function()
  last_worker = nil
end)

local function key_of(worker_id)
  if worker_id ~= last_worker then
    last_worker, last_key = worker_id, keys.leases .. worker_id
  end
  return last_key
end

local function to_lease(id, name, text, priority, cause, detail, first, ...)
  return { id = id, site = name, entry = text, priority = priority, cause = cause, detail = detail,
    is_lent = first == true, limits = first and first ~= true and { first, ... } or NO_LIMITS }
end

-- Returns nil if the fetcher does not have that lease.
function lease_end.find(worker_id, id)
  local packed = hashes.get(key_of(worker_id), id)
  return packed and to_lease(id, cmsgpack.unpack(packed)) or nil
end

function lease_end.mark_written(worker_id, lease, at)
  limit.mark_written(site.get(lease.site), lease.id, at)
  if lease.limits[1] then
    site_limits.mark_written(worker_id, lease, at)
  end
end

local function free_slots(worker_id, lease, s, tried, at, backoff_ms)
  limit.release(s, site.settings(s.name), lease.id, tried, at)
  crawl.state.in_flight = crawl.state.in_flight - 1
  cluster.give_back_connection()
  local last = lease.limits[#lease.limits]
  if lease.is_lent then
    return loan.note_lease_end(s)
  elseif last then
    site_limits.release(worker_id, lease, tried, at, s.crawl_delay or 0, backoff_ms)
  end
  local turn = last and site_limits.is_address(last)
    and shared_limit.turn_of(site_limits.key(last), site_limits.asker(last))
  if turn and turn.lacks_slot then
    address_line.set_due(last, call.now)
    turn.retry = call.now
  end
end

-- Returns for how long the site is now left alone.
local function back_off(s, result)
  local was_free = (s.backoff_until or 0) <= call.now
  site.back_off(s, result.backoff_ms, result.escalating, result.asked)
  if was_free then
    table.insert(origin.events, { kind = result.asked and "asked" or "backed_off", site = s.name,
      ms = s.backoff_until - call.now + 0.5 })
  end
  return s.backoff_until - call.now
end

local function note_strain(s, result)
  local is_bad = strain.judge(s, result)
  local change = (is_bad or (is_bad == false and (s.trend or s.slowdown)))
    and strain.note(s, site.settings(s.name), site.gap(s), is_bad, tonumber(result.lease_id),
      crawl.state.serial)
  if (change == 1 and s.slowdown == 1) or (change == -1 and not s.slowdown) then
    table.insert(origin.events, { kind = change == 1 and "strained" or "recovered", site = s.name })
  end
end

local function note_health(s, lease, result)
  local sign = result.sign
  if s.troubled and (sign == outage.ANSWERED or sign == outage.WITNESS) then
    outage.note_answer(s, lease.entry, tonumber(lease.id))
  end
  if sign == outage.WITNESS and s.wants_witness then
    witness.offer(s, lease.entry)
  end
  lease.is_doubted = sign > outage.WITNESS and outage.doubts(s, lease.entry, sign)
  if (result.strikes > 0 or s.has_strikes) and not lease.is_doubted then
    origin.strike(s, entry.origin(lease.entry), result.strikes)
  end
  if s.held and not lease.is_doubted then
    outage.review(s)
  end
end

-- Holds back a failure whose lease `is_doubted`. `failure` says how the job would go on.
function lease_end.hold(lease, result, failure)
  local s = site.get(lease.site)
  failure.entry, failure.priority = lease.entry, lease.priority
  failure.is_unreached = result.sign == outage.UNREACHED or nil
  outage.hold(s, failure)
  outage.review(s)
end

-- Ends a lease, and applies what its request showed of the site. `at` is when it ended. Returns
-- the site, if the lease had a slot, and sets the lease's `is_doubted`.
function lease_end.release(worker_id, lease, result, at)
  hashes.set(key_of(worker_id), lease.id, false)
  if lease.cause then
    return
  end
  local s = site.get(lease.site)
  meter.count_request(result)
  free_slots(worker_id, lease, s, result.tried, at, result.backoff_ms > 0 and back_off(s, result))
  note_health(s, lease, result)
  note_strain(s, result)
  if result.response_us > 0 then
    site.note_response_time(s, result.response_us)
  end
  if result.backoff_ms <= 0 and result.strikes < 0 then
    s.backoff_count = nil
  end
  return s
end

-- Ends `alike`, the columns of some arguments of that name, before `lease` ends with `result`.
-- Returns false, and does nothing, if their site must hear of each of them.
function lease_end.release_alike(worker_id, lease, result, alike)
  local s, count = site.get(lease.site), #alike.lease_id
  if not lease.is_lent or s.troubled or s.held or s.wants_witness or s.trend or s.slowdown then
    return false
  end
  hashes.remove_all(key_of(worker_id), alike.lease_id)
  site.note_response_time(s, meter.count_answers(alike.response_us, result.reused))
  s.busy, s.loan_busy = s.busy - count, s.loan_busy - count
  crawl.state.in_flight = crawl.state.in_flight - count
  for _ = 1, count do
    cluster.give_back_connection()
  end
  return true
end

local function newest_first(leases)
  table.sort(leases, function(a, b) return tonumber(a.id) > tonumber(b.id) end)
  return ipairs(leases)
end

local function take_back(worker_id, lease, tried)
  hashes.set(keys.leases .. worker_id, lease.id, false)
  if not entry.is_probe(lease.entry) then
    crawl.move("fetching", "waiting")
  end
  if not lease.cause then
    free_slots(worker_id, lease, site.get(lease.site), tried, call.now, false)
  end
end

-- Returns leases for which no connection was opened to the frontier, in their old order.
function lease_end.give_back(worker_id, leases)
  for _, lease in newest_first(leases) do
    if hashes.get(keys.leases .. worker_id, lease.id) then
      take_back(worker_id, lease, false)
      frontier.push(lease.site, lease.entry, lease.priority, true)
    end
  end
end

local function revoke(worker_id, lease, died)
  local text = died and entry.with_crash(lease.entry) or lease.entry
  take_back(worker_id, lease, true)
  stage.discard(worker_id .. ":" .. lease.id, true)
  if lease.cause then
    frontier.fail_unsent(lease.site, text, lease.cause, lease.detail)
  elseif entry.is_unsafe(text) then
    frontier.fail_unsent(lease.site, text, "interrupted",
      "its fetcher was lost, and may have sent it")
  elseif entry.crashes(text) >= FATAL_CRASHES then
    frontier.fail_unsent(lease.site, text, "crashed", "every fetcher that took it died")
  else
    frontier.push(lease.site, text, lease.priority, true)
  end
  outage.review(site.get(lease.site))
end

-- Returns all of a retired fetcher's leases to the frontier, in their old order.
function lease_end.revoke_all(worker_id, died)
  local flat, all = hashes.all(keys.leases .. worker_id), {}
  for i = 1, #flat, 2 do
    all[#all + 1] = to_lease(flat[i], cmsgpack.unpack(flat[i + 1]))
  end
  for _, lease in newest_first(all) do
    revoke(worker_id, lease, died)
  end
end

return lease_end
