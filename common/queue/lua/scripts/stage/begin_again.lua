-- Notes that a worker begins on a job that was delivered again. A daemon may have a claim on each
-- of several shards, and handles one at a time. So only from this call on does its crash count
-- against that job.
--
-- Replay   safe
local worker = require("worker")

local function run(beginning)
  local me = worker.get(beginning.worker)
  me.is_queued = nil
  worker.put(beginning.worker, me)
  return 0
end

return { run = run }
