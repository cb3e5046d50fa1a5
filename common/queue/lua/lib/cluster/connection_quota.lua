-- max-connections over shards. The hub lends a shard one connection for each request, first come,
-- first served, and gets it back when the request ends. The counters only grow, so a repeated
-- message does no harm.
--
--   shard.connections  how many were granted, used and returned; `wanted` until the hub answers
--   shard.loans        at the hub: the `accounts` of those counters, and the shards `waiting`
local call = require("call")
local crawl = require("crawl")
local outbox = require("outbox")

local connection_quota, handlers = {}, outbox.handlers
local has_changed

call.on_begin(function()
  has_changed = false
end)

local function own_counters()
  local shard = outbox.shard
  shard.connections = shard.connections or { granted = 0, used = 0, returned = 0 }
  return shard.connections
end

function connection_quota.spare()
  local own = own_counters()
  return own.granted - own.used
end

function connection_quota.use()
  local own = own_counters()
  own.used = math.min(own.used + 1, own.granted)
end

function connection_quota.give_back()
  local own = own_counters()
  if own.returned < own.used then
    own.returned, has_changed = own.returned + 1, true
  end
end

-- Gives back the connections that a turn has not used, and asks for `wanted` more. Returns false
-- while the hub has yet to answer.
function connection_quota.settle(wanted)
  local own, spare = own_counters(), connection_quota.spare()
  own.used, own.returned = own.granted, own.returned + spare
  has_changed = has_changed or spare > 0 or (wanted > 0 and not own.wanted)
  own.wanted = own.wanted or (wanted > 0 and wanted or nil)
  return not own.wanted
end

-- Counts the requests that began before max-connections was set as borrowed.
function connection_quota.cover_requests()
  local own = own_counters()
  local bare = crawl.state.in_flight - (own.used - own.returned)
  if bare > 0 and crawl.limits.max_connections >= 0 then
    own.granted, own.used, has_changed = own.granted + bare, own.used + bare, true
  end
end

function connection_quota.report_again()
  has_changed = own_counters().granted > 0 or own_counters().wanted ~= nil
end

function handlers.grant(granted)
  local own = own_counters()
  own.granted, own.wanted = math.max(own.granted, granted), nil
  crawl.wake()
end

-- At the hub: shares the free connections among the waiting shards.
function connection_quota.lend()
  local loans = outbox.shard.loans or { waiting = {}, accounts = {} }
  local free = crawl.limits.max_connections >= 0 and crawl.limits.max_connections or math.huge
  for _, account in pairs(loans.accounts) do
    free = free - (account.granted - account.returned)
  end
  while free > 0 and loans.waiting[1] do
    local to = table.remove(loans.waiting, 1)
    local account = loans.accounts[to]
    local count = math.min(account.wanted, math.ceil(free / (#loans.waiting + 1)))
    account.granted, account.wanted, free = account.granted + count, nil, free - count
    outbox.tell(to, "grant", account.granted)
  end
end

function handlers.connections(theirs)
  local shard, from = outbox.shard, outbox.sender
  shard.loans = shard.loans or { waiting = {}, accounts = {} }
  local account = shard.loans.accounts[from] or { granted = 0, returned = 0 }
  shard.loans.accounts[from] = account
  account.granted = math.max(account.granted, theirs.granted)
  account.returned = math.max(account.returned, theirs.returned)
  if theirs.granted < account.granted then
    outbox.tell(from, "grant", account.granted)
  elseif theirs.wanted and not account.wanted then
    account.wanted = theirs.wanted
    table.insert(shard.loans.waiting, from)
  end
  connection_quota.lend()
end

call.on_commit(function()
  if has_changed then
    outbox.tell(outbox.HUB, "connections", own_counters())
  end
end)

return connection_quota
