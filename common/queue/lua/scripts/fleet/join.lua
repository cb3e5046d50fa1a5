-- Registers a new worker, and retires the one that its daemon was before.
--
-- Replay   safe, before the worker has taken any work
local call = require("call")
local calls = require("calls")
local server = require("server")
local crawl = require("crawl")
local worker = require("worker")
local site_limits = require("site_limits")
local recovery = require("recovery")
local meter = require("meter")
local restore = require("restore")

local OLD_MASTER_MS = 1000 -- in which a fetcher may still lease from a master that was replaced

local function note_restart()
  local state, run = crawl.state, server.info("server", "run_id")
  if state.run and state.run ~= run then
    local was_promoted = (tonumber(server.info("replication", "second_repl_offset")) or -1) >= 0
    state.restarted = call.now + (was_promoted and OLD_MASTER_MS or 0)
  end
  state.run = run
end

local function run(new)
  if not crawl.exists then
    call.refuse(worker.RETIRED)
  end
  local earlier = worker.find(new.earlier_worker)
  if earlier then
    recovery.retire(new.earlier_worker, earlier, false)
  end
  if new.role == "fetch" then
    site_limits.check_access()
  end
  worker.renew(new.worker, { role = new.role, process = new.process, capacity = new.capacity,
    earlier = new.role == "fetch" and new.earlier_worker ~= "" and new.earlier_worker or nil })
  worker.note_roles(worker.all())
  restore.check(new.created)
  meter.sample()
  note_restart()
  crawl.read_maxmemory()
  return calls.reply.join({ eviction_policy = server.info("memory", "maxmemory_policy"),
    created = crawl.state.created })
end

return { run = run }
