-- Takes one step in bringing a crawl, or one shard of it, from an earlier layout to this one.
-- The client calls it whenever another script answers OUTDATED.
--
-- The first step converts the state. From then on old daemons are refused, and new scripts too
-- until the last step. Each step also converts one part of a SCAN over the crawl's keys.
--
-- Returns  0; or an error if a daemon of the earlier release is running
-- Keeps    the progress is stored with each step, so any client can go on after a kill
-- Replay   safe
local call = require("call")
local keys = require("keys")
local server = require("server")
local layout = require("layout")
local layout_1 = require("layout_1")

local SILENT_MS = 2500 -- a running daemon sends a heartbeat at least once a second
local KEYS_AT_ONCE = 10000

-- Returns whether every old daemon has been silent for long enough to count as stopped. If not,
-- also returns the name of one that is certainly running, if there is one: its heartbeat came after
-- this script first asked.
local function have_old_daemons_stopped(state)
  local asked_key, all_silent = keys.layout .. ":asked", true
  local asked = tonumber(redis.call("GET", asked_key))
  for process, at in pairs(layout_1.heartbeats(state)) do
    if math.abs(call.now - at) < SILENT_MS then
      if asked and at > asked then
        call.write("DEL", asked_key)
        return false, process
      end
      all_silent = false
    end
  end
  if not all_silent then
    call.write("SET", asked_key, math.ceil(call.now), "NX", "PX", SILENT_MS)
  end
  return all_silent
end

-- Returns the progress to store, or nil at the end. A cursor is valid only within one run of one
-- server. Where INFO is forbidden that cannot be checked, so all keys are done in one step.
local function convert_keys(progress)
  local run = server.info("server", "run_id")
  local cursor = run and progress.run == run and progress.cursor or "0"
  local met = {}
  repeat
    local found = redis.call("SCAN", cursor, "MATCH", keys.prefix .. "_*", "COUNT", KEYS_AT_ONCE)
    for _, key in ipairs(found[2]) do
      if not met[key] then
        met[key] = true
        layout_1.convert_key(key)
      end
    end
    cursor = found[1]
  until run or cursor == "0"
  return cursor ~= "0" and { run = run, cursor = cursor } or nil
end

local function run()
  local found = layout.read()
  if found and found.layout == 1 then
    -- In layout 1 that table is the crawl's whole state.
    local have_stopped, running = have_old_daemons_stopped(found)
    if running then
      return redis.error_reply("REFUSED a daemon of an earlier Trawl is still running (" .. running
        .. "); stop all of them, and this version will upgrade the crawl")
    elseif have_stopped then
      layout_1.convert_state(found)
      layout.write(convert_keys({}))
    end
  elseif found and found.layout == layout.VERSION and found.migration then
    layout.write(convert_keys(found.migration))
  end
  return 0
end

return { run = run, is_standalone = true }
