-- The jobs of an origin that is down are parked as they reach the head of their site's queue, so
-- that they hold up no other job of that site.
--
-- A stored format: a parked job is packed as its entry and its priority. A site has these fields:
--
--   parked     how many of its jobs are, and `parked_at`, by origin
--   unparking  the origins whose jobs are on their way back to the queues
local lists = require("lists")
local keys = require("keys")
local entry = require("entry")
local frontier = require("frontier")

local AT_ONCE = 1000

local parking = {}

function parking.key(s, name)
  return keys.parked .. s.name .. " " .. name
end

function parking.count(s, name, count)
  local all, own = (s.parked or 0) + count, s.parked_at or {}
  own[name] = (own[name] or 0) + count > 0 and (own[name] or 0) + count or nil
  s.parked, s.parked_at = all > 0 and all or nil, next(own) and own
end

-- Parks the site's first jobs, which are of the origin `name`. Returns how many it has read.
function parking.park(s, name, priority)
  local texts, key, count = frontier.pop(s, priority, AT_ONCE), parking.key(s, name), 0
  while texts[count + 1] and entry.is_patient(texts[count + 1]) do
    count = count + 1
    lists.push_front(key, cmsgpack.pack(texts[count], priority))
  end
  for i = #texts, count + 1, -1 do
    frontier.push(s.name, texts[i], priority, true)
  end
  parking.count(s, name, count)
  return #texts
end

-- Moves some of the jobs that are on their way back. Returns how many.
function parking.go_on(s)
  local name = next(s.unparking)
  local back = lists.pop(parking.key(s, name), AT_ONCE)
  for _, packed in ipairs(back) do
    local text, priority = cmsgpack.unpack(packed)
    frontier.push(s.name, text, priority, true)
  end
  parking.count(s, name, -#back)
  if not (s.parked_at or {})[name] then
    parking.stop_unparking(s, name)
  end
  return #back
end

-- Returns the origin's jobs to the queues, in their old order. Leasing moves all but the first few.
function parking.unpark(s, name)
  if (s.parked_at or {})[name] then
    s.unparking = s.unparking or {}
    s.unparking[name] = true
    parking.go_on(s)
  end
end

function parking.stop_unparking(s, name)
  if s.unparking then
    s.unparking[name] = nil
    s.unparking = next(s.unparking) and s.unparking
  end
end

-- Returns one of the origin's parked entries, another for each `number`; or nil.
function parking.sample(s, name, number)
  local count = (s.parked_at or {})[name]
  local packed = count and redis.call("LINDEX", parking.key(s, name), number * 7919 % count)
  return packed and (cmsgpack.unpack(packed)) or nil
end

return parking
