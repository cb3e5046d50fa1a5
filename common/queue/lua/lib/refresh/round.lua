-- Rounds. The first is whatever is pushed. Each later one goes through these phases, in which any
-- updater does the work, a part at a time from a cursor that is kept here:
--
--   beginning   the store learns of the round
--   surveying   its pages are counted by site
--   feeding     they are admitted, as the frontier runs low
--   running     all are in
--   closing     all are done, and the store learns that too
--
-- The next round need not wait for jobs that are set aside; see crawl.set_aside().
--
-- The other parts of a crawl keep only the round's number, and the survey of their own sites.
local call = require("call")
local server = require("server")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local capacity = require("capacity")
local site = require("site")
local missing = require("missing")

local FED_AHEAD = 20000
local SITES_SAMPLED = 16

local round, handlers = {}, cluster.handlers

function round.inbox_length()
  return not server.wrong_kind(keys.fetch, "list") and redis.call("LLEN", keys.fetch) or nil
end

-- Whether this part of the crawl has no work but what is set aside. Others may have some.
function round.is_idle()
  site.reschedule()
  return crawl.is_settled() and cluster.has_all_arrived() and round.inbox_length() == 0
    and redis.call("ZCOUNT", keys.pushes, call.now, "+inf") == 0
end

-- Whether this part would let a new round begin.
function round.may_start()
  local phase = crawl.state.round.phase
  return (not phase or phase == "running") and round.is_idle()
end

function round.is_finished()
  local state = crawl.state
  return crawl.counts.done == crawl.counts.admitted and round.is_idle() and not (state.round.phase
    or state.walks or state.share_hits or state.is_restoring or state.has_chunks)
end

-- Whether no part of the crawl has any job but those that are set aside.
function round.is_all_settled()
  site.reschedule()
  return crawl.is_settled() and not crawl.state.walks and cluster.is_all_idle()
end

function round.is_all_done()
  return round.is_all_settled() and cluster.aside() == 0 and not crawl.state.share_hits
end

local function begin(current)
  crawl.state.round, current.done_before = current, crawl.counts.done
  crawl.state.login_due = true
  call.write("DEL", keys.tallies)
  missing.clear()
  hashes.clear(keys.accepted)
  crawl.renew_version()
  crawl.announce()
end

-- Starts a round over the stored pages that `filter` takes or, if `is_listed`, over
-- keys.round_list.
function round.start(filter, is_listed, began)
  begin({
    number = crawl.state.round.number + 1,
    began = math.floor(call.now),
    planned = began or call.now, -- `every` counts from this, so that rounds do not drift
    phase = "beginning",
    cursor = 0,
    pending = 0,
    filter = filter,
    is_listed = is_listed,
  })
  cluster.broadcast("round", crawl.state.round.number, crawl.state.round.began)
end

function handlers.round(number, began)
  hashes.clear(keys.round_pending)
  hashes.clear(keys.surveyed)
  begin({ number = number, began = began })
end

function handlers.round_number(number)
  crawl.state.round.number = number
  crawl.renew_version()
end

function round.renumber(number)
  handlers.round_number(number)
  cluster.broadcast("round_number", number)
end

-- Takes up the round that the store knows of. `saved` is a step `restore`.
function round.restore(saved)
  local current = crawl.state.round
  if not current.phase then
    current.began = saved.began > 0 and saved.began or current.began
    current.planned, current.filter = current.began, saved.filter
    current.phase, current.cursor = saved.is_unfinished and "beginning" or nil, 0
    current.pending = 0
  end
  round.renumber(saved.number + (current.number > 1 and 1 or 0))
end

-- Has a round that is over closed again, since some of its pages are being fetched anew.
function handlers.round_reopened()
  local current = crawl.state.round
  if current.number > 1 and not current.phase then
    current.phase, current.cursor, current.pending = "running", 0, 0
    crawl.announce()
  end
end

-- Has the pages that the round has not yet fetched admitted again.
function round.feed_again()
  local current = crawl.state.round
  if current.phase and current.phase ~= "beginning" and not current.is_listed then
    round.end_feeding()
    current.phase, current.cursor = "surveying", 0
  end
end

function handlers.surveyed(name, pages, pace)
  hashes.add(keys.round_pending, name, pages)
  hashes.set(keys.surveyed, name, pace)
end

function round.note_surveyed(name, pages, pace)
  local current = crawl.state.round
  current.pending = current.pending + pages
  handlers.surveyed(name, pages, pace)
  if not cluster.owns(name) then
    cluster.send(name, "surveyed", name, pages, pace)
  end
end

function round.note_fed(name)
  if hashes.add(keys.round_pending, name, -1) <= 0 then
    hashes.set(keys.round_pending, name, false)
  end
end

function handlers.round_fed()
  hashes.clear(keys.round_pending)
  call.write("UNLINK", keys.round_list)
end

function round.end_feeding()
  crawl.state.round.pending = 0
  handlers.round_fed()
  cluster.broadcast("round_fed")
end

function round.start_if_due()
  local every, current = crawl.limits.every, crawl.state.round
  local planned = every >= 0 and current.planned and current.planned + every
  if planned and call.now >= planned and not crawl.state.paused and round.may_start()
    and round.is_all_settled() and not (current.phase and round.is_all_done()) then
    local is_on_time = call.now - planned < every
    round.start(crawl.limits.scheduled_filter, false, is_on_time and planned or nil)
  end
end

-- Whether a site with pages still to be admitted has none queued. Feeding must then go on, or that
-- site would wait for a slow one whose rows come first in the store.
local function some_site_is_idle()
  local names = redis.call("HRANDFIELD", keys.round_pending, SITES_SAMPLED)
  for _, name in ipairs(names) do
    if not cluster.owns(name) then
      return #names > 1 -- its queue cannot be seen from here
    elseif not redis.call("ZSCORE", keys.due, name) then
      return true
    end
  end
  return false
end

-- How many more jobs the frontier wants. It does not see this call's changes to the queues.
function round.room()
  local is_wanted = cluster.waiting() - cluster.aside() < FED_AHEAD or some_site_is_idle()
  return is_wanted and select(2, capacity.frontier_room()) or 0
end

return round
