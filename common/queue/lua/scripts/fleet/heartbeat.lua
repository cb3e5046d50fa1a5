-- Keeps a worker alive and, if no other has just done so, does the crawl's housekeeping.
--
-- Keeps    a silent worker's jobs are queued again within worker-timeout
-- Replay   safe
local call = require("call")
local calls = require("calls")
local crawl = require("crawl")
local worker = require("worker")
local recovery = require("recovery")
local seen = require("seen")
local variants = require("variants")
local meter = require("meter")

local function run(beat)
  local me, state, retired = worker.get(beat.worker), crawl.state, nil
  me.stalled, me.busy, me.cpu = beat.stalled, beat.busy, beat.cpu
  worker.renew(beat.worker, me)
  if math.abs(call.now - (state.swept or 0)) >= beat.beat_ms * 0.9 then
    state.swept = call.now
    crawl.read_maxmemory()
    retired = recovery.sweep()
    if seen.forget() then
      variants.forget()
    end
    meter.sample()
  end
  return calls.reply.heartbeat({ version = state.version, retired = retired })
end

return { run = run }
