-- A witness is a page that has been good, and so can show whether its origin is up. robots.txt
-- cannot, since a gateway often serves that by itself.
--
-- A stored format: an origin's `witnesses` are up to two entries, the newest first. A site's
-- `wants_witness` says that one of its origins may have fewer.
local lists = require("lists")
local origin = require("origin")
local entry = require("entry")
local frontier = require("frontier")
local parking = require("parking")

local KEPT, LONGEST = 2, 4096
local SAMPLED = 100

local witness = {}

function witness.is_wanted(o)
  return not (o.witnesses and o.witnesses[KEPT])
end

-- Makes the page of the entry `text` the origin's first witness.
function witness.add(s, name, text)
  if #text <= LONGEST then
    local o, probe = origin.change(s, name), entry.page_probe(text)
    local first, second = unpack(o.witnesses or {})
    o.witnesses = { probe, first and entry.target(first) == entry.target(text) and second or first }
    o.witnesses[2] = o.witnesses[2] and entry.target(o.witnesses[2]) ~= entry.target(text)
      and o.witnesses[2] or nil
  end
end

-- The same, if the origin has too few.
function witness.offer(s, text)
  local name = entry.origin(text)
  if witness.is_wanted(origin.get(s, name)) then
    witness.add(s, name, text)
  end
  s.wants_witness = witness.is_wanted(origin.get(s, name)) or nil
end

-- Returns those of the site's next jobs that would wait for the origin, and whether all would.
function witness.queued(s, name)
  local key, own = frontier.queue_key(s.name, 0), {}
  if not lists.first(key) and s.has_priorities then
    key = frontier.queue_key(s.name, select(2, frontier.first(s)))
  end
  local texts = lists.peek(key, SAMPLED)
  for _, text in ipairs(texts) do
    own[#own + 1] = entry.origin(text) == name and entry.is_patient(text) and text or nil
  end
  return own, #own > 0 and #own == #texts
end

local function sample(s, name, number)
  local queued = witness.queued(s, name)
  local text = parking.sample(s, name, number) or queued[#queued - number % math.max(#queued, 1)]
  return text and entry.may_be_stored(text) and entry.page_probe(text) or nil
end

-- Returns the probe for the origin's `number`th check, from 0; or nil if there is no page to ask
-- for. The witnesses take turns with a waiting page, in case they have broken themselves. `failed`
-- has the targets that have just failed, as keys.
function witness.choose(s, name, number, failed)
  local choices = {}
  for _, probe in ipairs(origin.get(s, name).witnesses or {}) do
    choices[#choices + 1] = not failed[entry.target(probe)] and probe or nil
  end
  choices[#choices + 1] = (number > 0 or not choices[1]) and sample(s, name, number) or nil
  return choices[number % math.max(#choices, 1) + 1]
end

return witness
