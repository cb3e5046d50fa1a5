-- Figures for status and metrics, on which no decision depends. The totals are never reset.
--
-- A stored format: the totals are packed by their names.
local call = require("call")
local records = require("records")
local keys = require("keys")
local crawl = require("crawl")

local BOUNDS_MS = { 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10000, 30000 }
local RECENT_KEPT = 20
local SAMPLES_KEPT = 10
local SAMPLE_MS = 900
local STALE_MS = 12000

local meter = { BOUNDS_MS = BOUNDS_MS }
local totals, recent

call.on_begin(function()
  totals, recent = nil, {}
end)

function meter.totals()
  if not totals then
    totals = records.get(keys.meter) or { bytes = 0, requests = 0, reused = 0, responses = 0,
      response_us = 0, dead = 0, buckets = { 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0 } }
    records.put(keys.meter, totals)
  end
  return totals
end

local function count_response(sums, us)
  sums.responses, sums.response_us = sums.responses + 1, sums.response_us + us
  for i = 1, #BOUNDS_MS do
    if us <= BOUNDS_MS[i] * 1000 then
      sums.buckets[i] = sums.buckets[i] + 1
      return
    end
  end
end

function meter.count_request(result)
  local sums = totals or meter.totals()
  sums.bytes, sums.requests = sums.bytes + result.bytes, sums.requests + (result.sent and 1 or 0)
  sums.reused = sums.reused + (result.reused and 1 or 0)
  if result.response_us > 0 then
    count_response(sums, result.response_us)
  end
end

-- Counts answers by their times, which are text. Returns the mean of those.
function meter.count_answers(times_us, are_reused)
  local sums, count = meter.totals(), #times_us
  local before_us = sums.response_us
  sums.requests, sums.reused = sums.requests + count, sums.reused + (are_reused and count or 0)
  for i = 1, count do
    count_response(sums, tonumber(times_us[i]))
  end
  return (sums.response_us - before_us) / count
end

-- `kind` is "pages" or "errors".
function meter.note_recent(kind, json)
  recent[kind] = recent[kind] or {}
  table.insert(recent[kind], json)
end

local function present()
  return { at = call.now, done = crawl.counts.done, bytes = meter.totals().bytes,
    parsing = crawl.counts.parsing, updating = crawl.counts.updating }
end

function meter.sample()
  local last = redis.call("LINDEX", keys.samples, -1)
  if not last or math.abs(call.now - cmsgpack.unpack(last).at) >= SAMPLE_MS then
    call.write("RPUSH", keys.samples, cmsgpack.pack(present()))
    call.write("LTRIM", keys.samples, -SAMPLES_KEPT, -1)
  end
end

-- Returns how much each sampled count has risen in the last few seconds. `at` is that span in ms.
function meter.rise()
  local now = present()
  for _, packed in ipairs(redis.call("LRANGE", keys.samples, 0, -1)) do
    local past = cmsgpack.unpack(packed)
    if past.at < now.at and now.at - past.at < STALE_MS then
      for name, value in pairs(past) do
        past[name] = now[name] - value
      end
      return past
    end
  end
  return {}
end

call.on_commit(function()
  for kind, list in pairs(recent) do
    local key = keys["recent_" .. kind]
    call.write("LPUSH", key, unpack(list, math.max(#list - RECENT_KEPT + 1, 1)))
    call.write("LTRIM", key, 0, RECENT_KEPT - 1)
  end
end)

return meter
