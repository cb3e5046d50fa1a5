-- The register of workers. A daemon becomes a new worker each time that it connects. A retired
-- worker's calls are refused, so one that comes back late can change nothing.
--
-- A stored format: a worker is packed by these names.
--
--   role      "fetch", or the name of a stage
--   process   "<pid>@<machine>"
--   deadline  when it counts as dead, unless its heartbeat comes first
--   claim     the lease ids of its batch
--   alone     the batch is one job that was delivered again; `is_queued` until work on it begins
--   stalled   why it is waiting for the store; its death is then not blamed on a job
--   capacity  a fetcher's connections
--   busy      thousandths of the time since its last heartbeat that it worked; `cpu`, of a core
--   group     the politeness group that knows this fetcher to be alive, since `group_at`
--   has_other_store  it is an updater whose store lacks the overflow
--   earlier   the id that its daemon had before, until the group has been told
local call = require("call")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")

-- A heartbeat lapses after this share of worker-timeout. The remainder is the time in which another
-- worker's heartbeat notices.
local LAPSE_SHARE = 0.8

local worker = { RETIRED = "REFUSED this worker's heartbeat lapsed" }

function worker.find(id)
  local packed = crawl.exists and hashes.get(keys.workers, id)
  return packed and cmsgpack.unpack(packed) or nil
end

-- Refuses the call if the worker has been retired.
function worker.get(id)
  return worker.find(id) or call.refuse(worker.RETIRED)
end

function worker.put(id, me)
  hashes.set(keys.workers, id, cmsgpack.pack(me))
end

function worker.remove(id)
  hashes.set(keys.workers, id, false)
end

function worker.lapse_ms()
  return crawl.limits.worker_timeout * LAPSE_SHARE
end

function worker.renew(id, me)
  me.deadline = call.now + worker.lapse_ms()
  worker.put(id, me)
end

function worker.all()
  local flat, all = hashes.all(keys.workers), {}
  for i = 1, #flat, 2 do
    all[flat[i]] = cmsgpack.unpack(flat[i + 1])
  end
  return all
end

-- Sets the state's `has_updater` and `has_several_parsers` from all the workers.
function worker.note_roles(all)
  local counts = { parse = 0, update = 0 }
  for _, each in pairs(all) do
    counts[each.role] = (counts[each.role] or 0) + 1
  end
  crawl.state.has_updater = counts.update > 0 or nil
  crawl.state.has_several_parsers = counts.parse > 1 or nil
end

return worker
