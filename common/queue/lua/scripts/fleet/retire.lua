-- Retires workers that are known to be gone, without waiting for their heartbeats to lapse. If they
-- died, that counts against their jobs.
--
-- Replay   safe
local worker = require("worker")
local recovery = require("recovery")

local function run(order)
  for id, gone in pairs(worker.all()) do
    if order.which == id or order.which == gone.process or order.which == "*" then
      recovery.retire(id, gone, order.died)
    end
  end
  return 0
end

return { run = run }
