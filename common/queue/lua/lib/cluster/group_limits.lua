-- The shared limits on a cluster. A politeness group keeps them in one slot, which a shard's script
-- cannot reach. So a shard leases under copies of its own, and notes what it did to them. The
-- fetcher takes those notes to the group, and starts only the requests that the group confirms.
local call = require("call")
local calls = require("calls")
local keys = require("keys")
local cluster = require("cluster")
local worker = require("worker")
local shared_limit = require("shared_limit")
local site_limits = require("site_limits")
local lease_end = require("lease_end")

local group_limits = {}
local notes, replay = nil, {}

call.on_begin(function()
  notes = nil
end)

-- The kinds, and their arguments, are those of `replay` below, or else of cluster.handlers.
function group_limits.note(kind, ...)
  notes = notes or {}
  notes[#notes + 1] = { kind, ... }
end

group_limits.answer = group_limits.note

function group_limits.pack(worker_id)
  return notes and cmsgpack.pack({ worker = worker_id, crawl = keys.crawl_name,
    prefix = keys.prefix, lapse_ms = worker.lapse_ms() }, notes)
end

function replay.alive(_, earlier)
  if earlier then
    shared_limit.keep_alive(keys.shared, earlier, 0)
  end
end

function replay.take(from, requests, lease_id, count, waiting)
  for _, request in ipairs(requests) do
    request.key = keys.shared .. request.name
  end
  local free, refused, retry_at = site_limits.ask(requests)
  local granted, reports_write = math.min(free, count), false
  for _, request in ipairs(granted > 0 and requests or {}) do
    reports_write = shared_limit.take(request, lease_id, granted, waiting) or reports_write
  end
  if granted < count and not refused then
    refused, retry_at = select(2, site_limits.ask(requests))
  end
  for i = reports_write and 1 or granted + 1, count do
    from.verdicts[#from.verdicts + 1] = calls.reply.verdict({ lease_id = lease_id + i - 1,
      is_refused = i > granted })
    if i > granted then
      group_limits.answer("refused", string.format("%d", lease_id + i - 1),
        (refused or requests[1]).name, math.max((retry_at or 0) - call.now, 1),
        refused and shared_limit.turn_of(refused.key, refused.asker).lacks_slot or false)
    end
  end
end

function replay.written(from, names, lease_id, age_ms)
  for _, name in ipairs(names) do
    shared_limit.mark_written(keys.shared .. name, site_limits.is_address(name), from, lease_id,
      call.now - age_ms)
  end
end

function replay.release(from, names, lease_id, age_ms, tried, site_name, crawl_delay, backoff_ms)
  from.asker = from.prefix .. site_name
  for _, name in ipairs(names) do
    local is_host = not site_limits.is_address(name)
    shared_limit.release(keys.shared .. name, from, lease_id, tried, call.now - age_ms,
      is_host and crawl_delay)
    if is_host and backoff_ms then
      shared_limit.hold(keys.shared .. name, backoff_ms)
    end
  end
end

-- Does to the group's limits what the notes say. Returns a verdict for each lease that is refused,
-- or whose writing must be reported, and the answers for the shard.
function group_limits.apply(packed)
  local from, all = cmsgpack.unpack(packed)
  from.verdicts = {}
  shared_limit.keep_alive(keys.shared, from.worker, from.lapse_ms)
  for _, note in ipairs(all) do
    if replay[note[1]] then
      replay[note[1]](from, unpack(note, 2))
    else
      cluster.handlers[note[1]](unpack(note, 2))
    end
  end
  return from.verdicts, notes and cmsgpack.pack(notes)
end

-- On the shard: a lease that the group refused holds the shard's copy of that limit for as long.
function group_limits.hear(worker_id, packed)
  local refused = {}
  for _, answer in ipairs((cmsgpack.unpack(packed))) do
    local kind, lease_id, name, wait_ms, lacks_slot = unpack(answer)
    local lease = kind == "refused" and lease_end.find(worker_id, lease_id)
    if lease then
      refused[#refused + 1], lease.was_refused = lease, true
      shared_limit.hold(site_limits.key(name), wait_ms, lacks_slot)
    elseif kind ~= "refused" then
      cluster.handlers[kind](unpack(answer, 2))
    end
  end
  return refused
end

return group_limits
