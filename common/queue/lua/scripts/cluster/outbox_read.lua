-- A relay's turn: removes the messages that have arrived, and returns the next as a `batch` for
-- each destination.
--
-- Keeps    a message stays in its outbox until it has arrived
-- Replay   safe
local call = require("call")
local calls = require("calls")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local list_reader = require("list_reader")
local user_lists = require("user_lists")
local outbox = require("outbox")
local shard_status = require("shard_status")
local shards = require("shards")

local AT_ONCE = 1000

local function remove_arrived(box, last)
  local shard, count = outbox.shard, 0
  for _, packed in ipairs(last > 0 and list_reader.peek(keys.outbox .. box, AT_ONCE) or {}) do
    local number = cmsgpack.unpack(packed)
    if number <= last then
      count, shard.last_arrived[box] = count + 1, number
    end
  end
  lists.drop(keys.outbox .. box, count)
  shard.outbox_sizes[box] = shard.outbox_sizes[box] - count
  return count
end

local function begin_batch(to, is_result, messages)
  local is_shard = type(to) == "number"
  return calls.reply.batch({
    from = outbox.shard.index,
    shard = is_shard and to,
    list = not is_shard and to,
    most = is_result and user_lists.results_cap() or -1,
    ttl_ms = is_result and -1 or crawl.limits.reply_ttl,
    messages = messages,
  })
end

-- Returns the batches, and the number of the last message in them.
local function show(box, most)
  local shard, batches, by_place, last = outbox.shard, {}, {}, 0
  local function add(to, text, is_result)
    if not by_place[to] then
      by_place[to] = {}
      batches[#batches + 1] = begin_batch(to, is_result, by_place[to])
    end
    table.insert(by_place[to], last)
    table.insert(by_place[to], text)
  end
  for _, packed in ipairs(list_reader.peek(keys.outbox .. box, most)) do
    local number, to, text, is_result = cmsgpack.unpack(packed)
    last = number
    if to ~= outbox.OTHERS then
      add(to, text, is_result)
    end
    for other = 1, to == outbox.OTHERS and shard.count or 0 do
      if other ~= shard.index then
        add(other, text)
      end
    end
  end
  return batches, last
end

local function reply(turn)
  local newest = redis.call("LINDEX", keys.outbox .. "shards", -1)
  local read = { shards = outbox.shard.count, newest = newest and cmsgpack.unpack(newest),
    last_arrived = outbox.shard.last_arrived.shards }
  read.to_shards, read.last_to_shards = show("shards", AT_ONCE)
  read.to_lists, read.last_to_lists = show("lists", turn.list_is_full and 1 or AT_ONCE)
  return calls.reply.outbox_read(read)
end

local function run(turn)
  local shard = outbox.shard
  if not crawl.exists or not shard.count then
    return {}
  end
  local removed = remove_arrived("shards", turn.arrived_at_shards)
    + remove_arrived("lists", turn.arrived_at_lists)
  if not outbox.is_hub() and math.abs(call.now - shard.resent_at) >= outbox.RESEND_MS then
    shards.resend()
  elseif outbox.is_hub() and removed > 0 then
    shard_status.announce()
  end
  outbox.note_relay()
  return function() return reply(turn) end
end

return { run = run }
