-- The jobs of a site for which Redis's queues have no room. They gather in the site's tail, go from
-- there to the store in chunks, and come back in order of priority; see exchange.lua.
--
-- A stored format. An overflowed job is a line "<priority> <cancels> <entry>", where `cancels` is
-- the state's count of cancellations at the time. A site has these fields:
--
--   overflow           its jobs in the tail and in the store, and `tail`, those in the tail
--   overflow_priority  none of them has a higher one; `tail_priority` is the same for the tail
--   is_needy           it is in keys.needy, whose length is the state's `needy`
--   awaits_refill      the store has jobs that must come before its next one
--   cancelled          how many of the overflow are, and `cancelled_below`, by which count
--
-- keys.cancelled_ids has such a count under "<digest of an id> <site or nothing>".
local call = require("call")
local lists = require("lists")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local capacity = require("capacity")
local entry = require("entry")

-- Up to half of the cap, and at most MOST_SHARED jobs, Redis takes any site's. Past that each site
-- still has a chunk in its queues, perhaps a second that has just come, and one in its tail.
local MOST_SHARED = 200000
local CHUNKS_PER_SITE, LEAST_SITES, LARGEST_CHUNK = 8, 8, 256
local MOST_QUEUED = 5000 -- by refills
local MOST_PARKED = 20000 -- past which a site that is partly down gets no refill

local overflow = {}
local shared_room, sites

call.on_begin(function()
  shared_room, sites = nil, nil
end)

local function room_left()
  shared_room = shared_room or math.min(capacity.frontier_cap() / 2, MOST_SHARED)
  return shared_room - crawl.counts.waiting + (crawl.state.stored or 0)
end

local function count_sites()
  sites = sites or math.max(redis.call("ZCARD", keys.due), LEAST_SITES)
  return sites
end

function overflow.chunk_size()
  local share = math.floor(capacity.frontier_cap() / CHUNKS_PER_SITE / count_sites())
  return math.min(math.max(share, 1), LARGEST_CHUNK)
end

-- How many jobs the site wants back now.
function overflow.wanted(s)
  local left, chunk = room_left(), overflow.chunk_size()
  local target = math.max(math.min(shared_room / count_sites(), left, MOST_QUEUED), chunk)
  if s.cancelled or s.awaits_refill then
    return math.ceil(target)
  elseif s.paused or (s.parked and (left <= 0 or s.parked >= MOST_PARKED)) then
    return 0
  end
  return s.queued < target / 2 and math.ceil(target - s.queued) or 0
end

function overflow.note_need(s)
  if s.overflow and not s.is_needy
    and ((s.tail or 0) >= overflow.chunk_size() or overflow.wanted(s) > 0) then
    s.is_needy, crawl.state.needy = true, (crawl.state.needy or 0) + 1
    lists.push(keys.needy, s.name)
  end
end

-- Returns whether the new job has gone to the overflow. If not, it belongs in the site's queue.
function overflow.take(s, text, priority)
  local may_lead = not s.overflow or priority > s.overflow_priority
  if (may_lead and (room_left() > 0 or s.queued + (s.parked or 0) < overflow.chunk_size()))
    or not entry.may_be_stored(text) then
    return false
  end
  lists.push(keys.tail .. s.name,
    string.format("%d %d ", priority, crawl.state.cancels or 0) .. text)
  s.overflow, s.tail = (s.overflow or 0) + 1, (s.tail or 0) + 1
  s.overflow_priority = math.max(s.overflow_priority or priority, priority)
  s.tail_priority = math.max(s.tail_priority or priority, priority)
  overflow.note_need(s)
  return true
end

-- Whether the site must wait for its overflow, rather than lease a job of that priority.
function overflow.comes_first(s, priority)
  if priority < s.overflow_priority then
    s.awaits_probe, s.awaits_refill = true, true
    overflow.note_need(s)
    return true
  end
end

local function count_cancel()
  crawl.state.cancels = (crawl.state.cancels or 0) + 1
  return crawl.state.cancels
end

-- Has the site's present overflow cancelled as it comes back. Returns how many jobs that adds.
function overflow.cancel_site(s)
  local added = (s.overflow or 0) - (s.cancelled or 0)
  if added > 0 then
    s.cancelled, s.cancelled_below = s.overflow, count_cancel()
    overflow.note_need(s)
  end
  return added
end

-- The same for the jobs with an id, on one site or on any. Their number is not known.
function overflow.cancel_id(digest, site_name)
  hashes.set(keys.cancelled_ids, digest .. " " .. (site_name or ""), count_cancel())
  crawl.state.has_cancelled_ids = true
  call.expire(keys.cancelled_ids, 365 * 24 * 3600 * 1000)
end

local function is_id_cancelled(s, text, cancels)
  local digest = crawl.state.has_cancelled_ids and entry.id(text)
  return digest and cancels < math.max(
    tonumber(hashes.get(keys.cancelled_ids, digest .. " ")) or 0,
    tonumber(hashes.get(keys.cancelled_ids, digest .. " " .. s.name)) or 0)
end

-- Whether a job that has come back was cancelled meanwhile. `cancels` is from its line.
function overflow.was_cancelled(s, text, cancels)
  if s.cancelled and cancels < s.cancelled_below then
    s.cancelled = s.cancelled > 1 and s.cancelled - 1 or nil
    return true
  end
  return is_id_cancelled(s, text, cancels)
end

return overflow
