-- Most sites have their shared limits to themselves. Such a site borrows them for a few seconds at
-- a time, and meanwhile leases under its own limit alone. It borrows the whole of its host's limit,
-- and one host's portion of its address's. Whoever else wants more than is left waits until the
-- loan ends, which it does at its next renewal.
--
-- A stored format. A site has these fields for its loan:
--
--   loan_host, loan_address  what it is for
--   loan_until               until when it may be used
--   loan_due                 when it is next renewed or ended; keys.loans has these in order
--   loan_busy                the leases under it that have not ended
--
-- A shared limit has `loan`: the `site` and its `crawl`, the `slots` and the `gap` that are lent,
-- whether it `is_open` to new requests, and `void_at`, when its crawl counts as dead.
local call = require("call")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local worker = require("worker")
local shared_limit = require("shared_limit")
local site_limits = require("site_limits")
local site = require("site")

local LOAN_MS, RENEWAL_MS = 3000, 2500
local MOST_GAP_MS = 1000 -- a slower site would renew its loan about as often as it used it
local RENEWED_AT_ONCE = 500

local loan, handlers = {}, cluster.handlers

-- These two handlers run where the group's limits are.

local function may_lend(shared, request, terms)
  local own, first = shared.crawls[request.crawl], next(shared.crawls)
  if not (own and shared.is_alone and shared.site == request.site) or shared.turns
    or next(shared.crawls, first) or (shared.held_until or 0) > call.now
    or (shared.loan and shared.loan.site ~= request.site) then
    return false
  elseif request.is_address then
    return 2 * terms.slots <= request.connections and 2 * request.interval <= terms.gap
      and own.busy + terms.slots <= request.connections
  end
  return (shared.slowed_by or request.asker) == request.asker
end

function handlers.lend(requests, terms)
  local limits = {}
  for i, request in ipairs(requests) do
    limits[i] = shared_limit.open(site_limits.key(request.name))
    if not may_lend(limits[i], request, terms) then
      return terms.is_renewal and cluster.from_group("unlent", terms)
    end
  end
  for i, request in ipairs(requests) do
    limits[i].loan = { site = request.site, crawl = request.crawl, slots = terms.slots,
      gap = terms.gap, is_open = true, void_at = call.now + LOAN_MS + terms.lapse_ms }
  end
  cluster.from_group("lent", terms)
end

-- Makes the limits show what the site has done under its loan. `use` has times as ages.
function handlers.repay(requests, use)
  for _, request in ipairs(requests) do
    local key = site_limits.key(request.name)
    local shared = shared_limit.open(key)
    if shared.loan and shared.loan.site == request.site then
      local own, is_host = shared_limit.enter(shared, request), not request.is_address
      shared.loan.slots, shared.loan.void_at = use.busy, call.now + LOAN_MS + use.lapse_ms
      shared.loan.is_open = use.is_unwritten or nil
      shared.loan, shared.is_alone = use.busy > 0 and shared.loan or nil, nil
      own.last = math.max(own.last or 0, call.now - use.last)
      own.paced_at = own.interval > 0 and math.max(own.paced_at or 0, call.now - use.paced) or nil
      if is_host and use.backoff_ms > 0 then
        shared_limit.hold(key, use.backoff_ms)
      end
    end
  end
end

-- The rest runs where the site is.

local function look_again(s)
  s.loan_due = math.floor(call.now) + RENEWAL_MS
  lists.push(keys.loans, cmsgpack.pack(s.loan_due, s.name))
end

local function requests_of(s, host, address)
  return site_limits.requests("", s, site.pace(s), site.settings(s.name), host, address)
end

local function repay(s)
  local last = s.last or 0
  cluster.to_group("repay", requests_of(s, s.loan_host, s.loan_address), {
    busy = s.loan_busy,
    is_unwritten = s.unwritten ~= nil,
    last = call.now - last,
    paced = call.now - (s.paced_at or last),
    backoff_ms = (s.backoff_until or 0) - call.now,
    lapse_ms = worker.lapse_ms(),
  })
  s.loan_until = nil
  if s.loan_busy == 0 then
    s.loan_host, s.loan_address, s.loan_due, s.loan_busy = nil, nil, nil, nil
  end
end

local function borrow(s, requests, host, address)
  local set = site.settings(s.name)
  cluster.to_group("lend", requests, { site = s.name, host = host, address = address,
    slots = set.connections, gap = math.max(set.delay, set.interval), asked_at = call.now,
    lapse_ms = worker.lapse_ms(), is_renewal = s.loan_until ~= nil })
end

function handlers.lent(terms)
  local s = site.get(terms.site)
  if terms.is_renewal == (s.loan_until ~= nil) and (terms.is_renewal or not s.loan_host) then
    s.loan_host, s.loan_address, s.loan_busy = terms.host, terms.address, s.loan_busy or 0
    s.loan_until = math.floor(terms.asked_at) + LOAN_MS
    if not s.loan_due then
      look_again(s)
    end
  end
end

function handlers.unlent(terms)
  local s = site.get(terms.site)
  if s.loan_until then
    repay(s)
  end
end

-- Whether the site may start a request to `host` and `address` without asking the shared limits.
function loan.covers(s, host, address, at)
  return (s.loan_until or 0) > at and s.loan_host == host and s.loan_address == address
end

-- For a site that has just taken the shared limits of `requests`.
function loan.consider(s, requests, host, address)
  if s.loan_until and (s.loan_host ~= host or s.loan_address ~= address) then
    repay(s)
  elseif not s.loan_host and s.queued > 0 and site.gap(s) <= MOST_GAP_MS
    and shared_limit.open(requests[1].key).is_alone then
    borrow(s, requests, host, address)
  end
end

function loan.note_lease_end(s)
  s.loan_busy = s.loan_busy - 1
  if not s.loan_until or (s.busy == 0 and s.queued == 0) then
    repay(s)
  end
end

-- Has the site ask the shared limits again, as after a change of the settings.
function loan.stop(s)
  s.loan_until = s.loan_until and 0
end

local function renew_or_end(s)
  local is_active = s.queued > 0 and not s.paused and not crawl.state.paused
    and (s.busy > 0 or site.ready_at(s) < call.now + RENEWAL_MS)
  if is_active and (s.loan_until or 0) > call.now then
    borrow(s, requests_of(s, s.loan_host, s.loan_address), s.loan_host, s.loan_address)
  else
    repay(s)
  end
  if s.loan_host then
    look_again(s)
  end
end

-- Renews or ends the loans whose time has come.
function loan.tend()
  for _ = 1, RENEWED_AT_ONCE do
    local packed = lists.first(keys.loans)
    local due, name = cmsgpack.unpack(packed or "")
    if not due or (due > call.now and due <= call.now + RENEWAL_MS) then
      return
    end
    lists.drop(keys.loans, 1)
    local s = site.get(name)
    if s.loan_due == due then
      renew_or_end(s)
    end
  end
end

return loan
