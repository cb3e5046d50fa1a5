-- Takes over the work of workers that are gone. Any daemon's heartbeat may do it.
local call = require("call")
local crawl = require("crawl")
local worker = require("worker")
local lease_end = require("lease_end")
local stage = require("stage")
local exchange = require("exchange")
local walks = require("walks")

local recovery = {}

function recovery.retire(id, gone, died)
  worker.remove(id)
  crawl.state.blocked_fetchers[id] = nil
  if gone.role == "fetch" then
    lease_end.revoke_all(id, died)
    crawl.wake() -- the lost fetcher may have been the only one with a timer for the next site
  else
    stage.reclaim(id, gone, died)
    exchange.abandon(id)
  end
end

-- Returns a description of each worker that it retired.
function recovery.sweep()
  local retired, workers = {}, worker.all()
  stage.audit(workers)
  for id, other in pairs(workers) do
    if other.deadline < call.now then
      recovery.retire(id, other, true)
      retired[#retired + 1] = other.role .. " worker " .. other.process
      workers[id] = nil
    end
  end
  worker.note_roles(workers)
  exchange.wake()
  walks.check_pipeline()
  return retired
end

return recovery
