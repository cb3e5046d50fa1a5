-- What the hub knows of the crawl as a whole, from the status that each shard sends it.
--
--   shard.statuses       for each shard: about how many jobs are `waiting` in Redis, `stored` and
--                        set `aside`, whether it is storing, is low on memory or has its results
--                        full, how many `offers` it has had from the hub, and its `idle_count` as
--                        outbox.idle_count() gives it
--   shard.offered        for each shard, how many jobs the hub has sent it
--   shard.idle_check     the check under way: the sum of idle counts that it is to confirm, and
--                        which shards have answered. A shard that got work would send a new status
--                        before its answer, and that would change the sum.
--   shard.confirmed_sum  the last sum that every shard confirmed
local call = require("call")
local crawl = require("crawl")
local capacity = require("capacity")
local round = require("round")
local outbox = require("outbox")

local shard_status, handlers = {}, outbox.handlers

-- False or nil if any shard is busy.
local function sum_of_idle_counts()
  local shard = outbox.shard
  local sum = shard.count and outbox.idle_count()
  for i = 1, shard.count or 0 do
    local status = (shard.statuses or {})[i]
    sum = sum and status and status.idle_count and (sum + status.idle_count) % 2 ^ 52
  end
  return sum
end

-- Whether all shards are confirmed to have been idle at one moment. If they only seem so, this
-- begins a check.
function shard_status.is_all_idle()
  local shard, sum = outbox.shard, sum_of_idle_counts()
  local check = shard.idle_check or {}
  if sum and sum ~= shard.confirmed_sum
    and (sum ~= check.sum or call.now > check.at + outbox.RESEND_MS) then
    shard.idle_check = { sum = sum, at = call.now, confirmed = {}, unconfirmed = shard.count }
    outbox.tell(outbox.OTHERS, "idle_check", sum)
  end
  return sum and sum == shard.confirmed_sum
end

-- Wakes those who wait for the end of the crawl, or for room to admit from the inbox.
function shard_status.announce()
  local state = crawl.state
  if sum_of_idle_counts() or state.walks or state.round.phase == "feeding" then
    crawl.announce()
  end
  if capacity.inbox_room() > 0 and (round.inbox_length() or 0) > 0 then
    crawl.wake()
  end
end

function shard_status.count_waiting()
  local shard = outbox.shard
  shard.elsewhere, shard.is_any_low_on_memory, shard.is_any_results_full = 0, nil, nil
  shard.stored, shard.aside, shard.is_any_storing = 0, 0, nil
  for i = 1, shard.count or 0 do
    local status = (shard.statuses or {})[i] or { waiting = 0 }
    shard.stored = shard.stored + (status.stored or 0)
    shard.aside = shard.aside + (status.aside or 0)
    shard.is_any_storing = shard.is_any_storing or status.is_storing or nil
    local on_their_way = ((shard.offered or {})[i] or 0) - (status.offers or 0)
    shard.elsewhere = shard.elsewhere + status.waiting + math.max(on_their_way, 0)
    shard.is_any_low_on_memory = shard.is_any_low_on_memory or status.is_low_on_memory
    shard.is_any_results_full = shard.is_any_results_full or status.is_results_full
  end
end

-- If the hub or the shard has gone back in time, their counts of offers would differ for good. So
-- the hub takes the shard's count whenever no offer can be on its way.
function handlers.status(status)
  local shard, from = outbox.shard, outbox.sender
  shard.statuses, shard.offered = shard.statuses or {}, shard.offered or {}
  local offers, before = status.offers or 0, shard.statuses[from] or {}
  local is_settled = status.idle_count and status.idle_count == before.idle_count
    and outbox.has_all_arrived()
  if is_settled or offers > (shard.offered[from] or 0) then
    shard.offered[from] = offers
  end
  shard.statuses[from] = status
  shard_status.count_waiting()
  shard_status.announce()
end

function handlers.idle_check(sum)
  outbox.tell(outbox.HUB, "idle_confirmed", sum)
end

function handlers.idle_confirmed(sum)
  local shard, from = outbox.shard, outbox.sender
  local check = shard.idle_check
  if check and check.sum == sum and not check.confirmed[from] then
    check.confirmed[from], check.unconfirmed = true, check.unconfirmed - 1
    if check.unconfirmed == 0 then
      shard.confirmed_sum, shard.idle_check = sum, nil
      crawl.announce()
    end
  end
end

return shard_status
