-- Works out again when sites are due, after a change of pace, and probes those that are down.
--
-- Args     sites
-- Replay   safe
local args = require("args")
local site = require("site")
local loan = require("loan")
local overflow = require("overflow")
local outage = require("outage")
local wall = require("wall")

local function run()
  for _, name in ipairs(args.rest()) do
    local s = site.get(name)
    s.awaits_probe, s.retry_at = nil, nil
    loan.stop(s)
    overflow.note_need(s)
    outage.probe_now(s)
    wall.check_now(s)
  end
  return 0
end

return { run = run }
