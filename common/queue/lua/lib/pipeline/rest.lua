-- A busy stage rests between batches, since a large batch costs far less for each page. Its worker
-- then blocks on the stage's key in keys.hurry, where an entry ends the rest.
--
-- A stored format: the state's `urgent` has the stages that may have a job for which something
-- waits. Such a job may lie behind several batches.
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local capacity = require("capacity")
local stages = require("stages")

local BUSY_BATCH = 8
local BACKLOG_SHARE = 1 / 4
local UPDATER_MS = 500
local MOST_PARSER_MS = 250

local rest = {}

local function has_nothing_to_gain(name)
  local counts, own = crawl.counts, stages[name]
  return counts[own.count] >= own.full_batch
    or counts.fetching + (name == "update" and counts.parsing or 0) == 0
    or crawl.state.backlog > capacity.backlog_cap() * BACKLOG_SHARE
end

-- For new jobs of the stage `name`. `is_urgent` says that something waits for one of them.
function rest.note_jobs(name, is_urgent)
  if not stages[name].full_batch then
    return
  elseif is_urgent then
    crawl.state.urgent = crawl.state.urgent or {}
    crawl.state.urgent[name] = true
  end
  if (is_urgent or has_nothing_to_gain(name)) and not lists.first(keys.hurry .. name) then
    lists.push(keys.hurry .. name, "1")
  end
end

-- For a claim that has taken all of the stage's jobs.
function rest.note_emptied(name)
  local urgent = crawl.state.urgent or {}
  urgent[name] = nil
  lists.pop(keys.hurry .. name, 1)
end

-- Returns how long a worker that has just `finished` so many jobs is to rest, or nil. What a parser
-- finds decides a site's next requests, so it rests only about as long as any site does.
function rest.after(name, finished)
  if finished < BUSY_BATCH or (name == "parse" and not crawl.has_long_gaps())
    or has_nothing_to_gain(name) or (crawl.state.urgent or {})[name] then
    return nil
  end
  return name == "parse" and math.min(crawl.limits.least_gap, MOST_PARSER_MS) or UPDATER_MS
end

return rest
