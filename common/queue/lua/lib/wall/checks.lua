-- A check asks again for a page that has been good, and a parser says what came. It counts as a job
-- only while it is under way, and leaves no record.
--
-- A stored format. An origin has `spares`: for each level from 1 on, entries from all over
-- the round, since the pages next to a deleted one are often deleted too. `proven` is the entry of
-- the last check that was good. A site's `fed` counts the jobs of each level in its `round`.
-- `check_at` is when the origin's check was sent, while that is under way.
local call = require("call")
local crawl = require("crawl")
local origin = require("origin")
local entry = require("entry")
local frontier = require("frontier")
local parking = require("parking")
local witness = require("witness")
local evidence = require("evidence")
local watch = require("watch")

local PRIORITY = 1.5e9 -- common/core/job/job.c has it too
local SPARES, LONGEST = 6, 1024
local LEVELS = 9
local LOST_MS = 10 * 60 * 1000

local checks = {}

-- For each job of a round whose page was good. The 1st, 2nd, 4th, 8th and so on become spares.
function checks.offer(s, text)
  local level, round = evidence.level_of(text), crawl.state.round.number
  if level == 0 then
    return
  elseif not s.fed or s.fed.round ~= round then
    s.fed = { round = round }
  end
  local place = (s.fed[level] or 0) + 1
  s.fed[level] = place
  if math.frexp(place) == 0.5 and #text <= LONGEST and entry.may_be_stored(text) then
    local o = origin.change(s, entry.origin(text))
    o.spares = o.spares or {}
    if place == 1 or not o.spares[level] then
      o.spares[level], o.proven = {}, nil
    end
    table.insert(o.spares[level], text)
    if #o.spares[level] > SPARES then
      table.remove(o.spares[level], 2)
    end
  end
end

-- Returns the entries that could clear suspects of `level`, the likeliest first. `number` varies
-- the waiting pages among them.
function checks.candidates(s, name, level, number)
  local o, all, known = origin.get(s, name), {}, {}
  local function add(text)
    if text and evidence.covers(evidence.level_of(text), level)
      and not known[entry.target(text)] then
      all[#all + 1], known[entry.target(text)] = text, true
    end
  end
  local function add_waiting(text)
    add(text and entry.may_be_stored(text) and text)
  end
  add(o.proven)
  for own = LEVELS, 1, -1 do
    local spares = o.spares and o.spares[own] or {}
    add(spares[1])
    for i = #spares, 2, -1 do
      add(spares[i])
    end
  end
  for _, text in ipairs(o.witnesses or {}) do
    add(text)
  end
  local queued = witness.queued(s, name)
  add_waiting(queued[#queued])
  add_waiting(queued[math.ceil(#queued / 2)])
  add_waiting(parking.sample(s, name, number))
  return all
end

-- Has the origin looked at again if its check does not come back.
function checks.await(s, name, o)
  watch.until_time(s, name, o.check_at + LOST_MS)
end

function checks.is_lost(o)
  return o.check_at and call.now >= o.check_at + LOST_MS
end

function checks.send(s, name, o, text)
  frontier.push(s.name, "c0" .. string.sub(text, 3), PRIORITY)
  crawl.admit_again()
  o.check_at = call.now
  checks.await(s, name, o)
end

-- Takes a check that has left the parsers' ledger out of the counts.
function checks.uncount()
  crawl.move("parsing", nil)
  crawl.state.repeats = crawl.state.repeats - 1
end

return checks
