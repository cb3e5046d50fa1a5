-- Walks: passes over the store that admit some of what it holds. Any updater makes them, a part at
-- a time, before it goes on with a round.
--
--   seen      every row, for the seen set and the counts
--   links     the links that were put off or, with the filter "all", every link without a row
--   overflow  the chunks that were written before the walk was asked for
--   pages     the rows that the filter takes; see common/core/refresh/revisit.h
--
-- A stored format. The state has these fields:
--
--   walks         each with its `phase`, `filter`, `cursor` and when it `began`
--   walks_wait    they wait for the parts of the crawl that are `awaited` to flush, since `at`
--   flush         this part is to report when the stages have finished its leases up to `serial`,
--                 and an exchange has stored its `links_to_flush`
--   lacks_links   the crawl has pages whose links were not remembered
local call = require("call")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local stages = require("stages")

local LONGEST_WAIT_MS = 10 * 60 * 1000 -- a part that takes longer may have lost its message

local walks, handlers = { REREAD = '{"only":"read","in_full":true}' }, cluster.handlers

-- Returns whether there was such a walk.
function walks.remove(phase, filter)
  local all = crawl.state.walks
  for i, walk in ipairs(all or {}) do
    if walk.phase == phase and walk.filter == filter then
      table.remove(all, i)
      crawl.state.walks = all[1] and all
      crawl.announce()
      return true
    end
  end
end

-- Adds a walk, last or at `place`. One like it that is under way begins again.
function walks.add(phase, filter, place)
  walks.remove(phase, filter)
  local all = crawl.state.walks or {}
  table.insert(all, place or #all + 1,
    { phase = phase, filter = filter, cursor = 0, began = math.floor(call.now) })
  crawl.state.walks = all
  crawl.announce()
end

-- The walk that an updater is to make now, or nil.
function walks.first()
  local state = crawl.state
  if state.walks_wait and math.abs(call.now - state.walks_wait.at) > LONGEST_WAIT_MS then
    state.walks_wait = nil
  end
  return state.walks and (state.is_restoring or not state.walks_wait) and state.walks[1] or nil
end

-- Has the walks wait until the store has the pages that were read under earlier settings.
function walks.await_pipeline()
  local wait = { at = call.now, id = crawl.next_serial(), awaited = cluster.parts() }
  crawl.state.walks_wait = wait
  cluster.broadcast("flush", wait.id)
  handlers.flush(wait.id)
end

function handlers.flush(id)
  local state = crawl.state
  state.flush, state.links_to_flush = { id = id, serial = state.serial }, state.unstored
  walks.check_pipeline()
end

local function has_job_up_to(serial)
  for name in pairs(stages) do
    for _, lease_id in ipairs(redis.call("HKEYS", keys.ledger .. name)) do
      if tonumber(lease_id) <= serial then
        return true
      end
    end
  end
end

function walks.check_pipeline()
  local state, counts = crawl.state, crawl.counts
  local flush = state.flush
  if flush and not state.links_to_flush
    and (counts.parsing + counts.updating == 0 or not has_job_up_to(flush.serial)) then
    state.flush = nil
    cluster.send_to_hub("flushed", flush.id)
  end
end

function handlers.flushed(id)
  local wait = crawl.state.walks_wait
  if wait and wait.id == id then
    wait.awaited = wait.awaited - 1
    crawl.state.walks_wait = wait.awaited > 0 and wait or nil
    crawl.announce()
  end
end

-- Asks for the walks that new settings call for. `change` has the arguments of `configure`.
function walks.follow_settings(change)
  local state = crawl.state
  if not state.round.began or not (change.loosens or change.widens or change.cuts_later) then
    return
  end
  if change.loosens or change.widens then
    walks.add("links", "")
  end
  if change.widens or (change.loosens and state.lacks_links) then
    state.lacks_links = nil
    walks.add("pages", walks.REREAD)
  elseif change.cuts_later then
    walks.add("pages", '{"only":"cut"}')
  end
  walks.await_pipeline()
end

return walks
