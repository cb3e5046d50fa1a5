-- Cancels the matching jobs in one stretch of the frontier. A fetcher then records them.
--
-- Keeps    the counts: a cancelled job is waiting until it is recorded
-- Replay   safe
local calls = require("calls")
local args = require("args")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local site = require("site")
local entry = require("entry")
local frontier = require("frontier")
local inbox_cancels = require("inbox_cancels")
local overflow = require("overflow")
local parking = require("parking")
local outage = require("outage")
local wall = require("wall")
local suspicion = require("suspicion")

local STRETCH = 1000

-- `search` has the script's arguments, and gathers its reply.
local function matches(search, text)
  return not entry.is_probe(text) and not entry.is_check(text)
    and (not search.id_digest or entry.id(text) == search.id_digest)
end

local function cancel(search, name, text)
  frontier.fail_cancelled(name, text)
  search.cancelled = search.cancelled + 1
end

-- Searches from the list's tail, because leasing shifts every index counted from its head. Returns
-- how many it has removed.
local function search_list(search, s, key, is_packed)
  local offset = search.offset
  local texts, removed = redis.call("LRANGE", key, -offset - STRETCH, -offset - 1), 0
  for i = #texts, 1, -1 do
    local text = is_packed and cmsgpack.unpack(texts[i]) or texts[i]
    if matches(search, text) then
      lists.remove(key, texts[i])
      cancel(search, s.name, text)
      removed = removed + 1
    end
  end
  if #texts == STRETCH then
    local unread = offset + STRETCH - removed
    search.next_offset = search.next_offset < 0 and unread or math.min(search.next_offset, unread)
  end
  return removed
end

local places = {}

function places.inbox(search)
  inbox_cancels.add(search.id_digest, search.site)
end

-- The pages of a round that are yet to be admitted are just left out.
function places.round(search)
  local round = crawl.state.round
  if round.phase and not search.id_digest then
    round.cancelled = round.cancelled or {}
    round.cancelled[search.site or "*"] = true
    crawl.recount()
  end
end

function places.queue(search)
  local s = site.get(search.site)
  if s.held or s.suspects then
    search.next_offset = search.offset
    suspicion.refund_all(s)
    return outage.refund_all(s)
  end
  search.cancelled = search.id_digest and 0 or overflow.cancel_site(s)
  local removed = search_list(search, s, frontier.queue_key(s.name, 0))
  for _, priority in ipairs(redis.call("ZRANGE", keys.priorities .. s.name, 0, -1)) do
    removed = removed + search_list(search, s, frontier.queue_key(s.name, tonumber(priority)))
  end
  for name in pairs(s.parked_at or {}) do
    parking.count(s, name, -search_list(search, s, parking.key(s, name), true))
  end
  frontier.count_removed(s, removed)
  s.awaits_probe = nil
  wall.check_now(s)
end

function places.overflow(search)
  overflow.cancel_id(search.id_digest, search.site)
end

function places.later(search)
  local met = {}
  for _, member in ipairs(args.rest()) do
    local name, text = frontier.unpack_later(member)
    if (search.site or name) == name and matches(search, text) and not met[member]
      and redis.call("ZSCORE", keys.later, member) then
      met[member] = true
      frontier.remove_later(member)
      cancel(search, name, text)
    end
  end
end

local function run(search)
  search.cancelled, search.next_offset = 0, -1
  places[search.where](search)
  return calls.reply.cancel(search)
end

return { run = run }
