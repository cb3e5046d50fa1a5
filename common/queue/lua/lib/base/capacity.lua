-- How much more the frontier and the stages can take.
local crawl = require("crawl")
local cluster = require("cluster")

local MOST_HANDED_OFF = 20000 -- bounds what an audit of the ledgers has to read
local LOW_MEMORY_BACKLOG = 1024 * 1024
local LOW_MEMORY_FRONTIER = 10000
local MOST_WITH_UPDATER = 3000000 -- an updater can take the rest, so a larger cap is not used up
local MOST_SPARE = 500

local capacity = {}

-- How many waiting jobs Redis may hold.
function capacity.frontier_cap()
  local cap = crawl.limits.max_frontier
  local is_low_on_memory = crawl.is_low_on_memory() or cluster.is_any_low_on_memory()
  return cluster.frontier_cap(math.min(cap, is_low_on_memory and LOW_MEMORY_FRONTIER
    or crawl.state.has_updater and MOST_WITH_UPDATER or cap))
end

-- Whether new links must wait until an updater has moved some jobs to the store.
function capacity.is_overfull()
  return cluster.is_storing() and cluster.held() >= capacity.frontier_cap()
end

-- Returns how many more jobs Redis can hold, and how many can be admitted if they may be stored.
function capacity.frontier_room()
  local cap = capacity.frontier_cap()
  local room = math.max(cap - cluster.held(), 0)
  local spare = cluster.is_storing() and 0 or math.min(math.ceil(cap / 8), MOST_SPARE)
  return cluster.frontier_room(room), cluster.frontier_room(math.max(room, spare))
end

-- How many entries of the inbox are worth reading.
function capacity.inbox_room()
  local room, storable_room = capacity.frontier_room()
  return crawl.state.is_restoring and 0 or crawl.state.inbox_needs_room and room or storable_room
end

function capacity.backlog_cap()
  local cap = cluster.backlog_cap()
  return crawl.is_low_on_memory() and math.min(cap, LOW_MEMORY_BACKLOG) or cap
end

-- The jobs whose bytes are in the backlog.
function capacity.backlog_jobs()
  return crawl.counts.parsing + crawl.counts.updating - (crawl.state.rendering or 0)
end

-- The bytes that fetchers may still hand on. An empty pipeline takes one page of any size.
function capacity.backlog_room()
  local jobs = capacity.backlog_jobs()
  if cluster.is_congested() or jobs >= MOST_HANDED_OFF then
    return 0
  end
  return jobs == 0 and 2 ^ 40 or math.max(capacity.backlog_cap() - crawl.state.backlog, 0)
end

return capacity
