-- An origin's wall: a block page, an expired login or the like, which suspicion.lua has found. The
-- origin's jobs are parked, and checks go on at growing pauses until max-outage has passed.
--
-- A stored format. An origin has these fields:
--
--   wall     its `since`, `signs`, `level`, `detail`, some of its `pages`, how many `checks` have
--            failed, and when the next is `due`. `given_up_in` is the round in which max-outage
--            passed.
--   fell_in  the last round in which a wall has fallen
local call = require("call")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local site = require("site")
local origin = require("origin")
local entry = require("entry")
local parking = require("parking")
local login = require("login")
local checks = require("checks")
local evidence = require("evidence")
local watch = require("watch")

local LEAST_PAUSE_MS, PAUSE_SHARE = 200, 1 / 4
local GIVEN_UP_PAUSE_MS = 60000
local LATE_MS = 1000
local KEPT_PAGES = 3

local wall = {}

-- A parser logs the notices, and a fetcher the events.
local function tell(s, text)
  table.insert(login.notices, s.name .. " " .. text)
  table.insert(origin.events, { kind = "wall", site = s.name, detail = s.name .. " " .. text })
end

local function down_field(s, name)
  return s.name .. " " .. name .. " wall"
end

-- Whether the operator has accepted whatever the site answers in this round.
function wall.is_accepted(s)
  return tonumber(hashes.get(keys.accepted, s.name)) == crawl.state.round.number
end

local function stop_waiting(s, name)
  s.awaits_probe = nil
  watch.stop(s, name)
  hashes.set(keys.down, down_field(s, name), false)
  parking.unpark(s, name)
end

function wall.remove(s, name, o)
  stop_waiting(s, name)
  o.wall = nil
end

local function give_up(s, name, o)
  o.wall.given_up_in, o.wall.due = crawl.state.round.number, call.now + GIVEN_UP_PAUSE_MS
  stop_waiting(s, name)
end

local function wait(s, name, o)
  local own, set = o.wall, site.settings(s.name)
  local ends = own.since + set.max_outage
  if call.now >= ends then
    tell(s, "has kept its wall up for max-outage, so its jobs fail: " .. own.detail)
    return give_up(s, name, o)
  elseif own.checks == 0 or math.frexp(own.checks) == 0.5 then
    login.renew()
  end
  local pause = math.max((call.now - own.since) * PAUSE_SHARE, set.backoff, LEAST_PAUSE_MS)
  own.due = math.min(call.now + pause, ends)
  watch.until_time(s, name, own.due)
  hashes.set(keys.down, down_field(s, name), cmsgpack.pack(own.detail, own.since, ends, own.due))
end

-- A fetcher takes a challenge for a witness, if its status is 200.
local function has_been_good(o, all, sum)
  for _, text in ipairs(o.witnesses or {}) do
    if not sum.targets[entry.target(text)] then
      return true
    end
  end
  return sum.level > 0 or entry.is_own_link(all[1].entry)
end

-- `all` are the suspects that show it, and `sum` is evidence.sum_up() of them.
function wall.put_up(s, name, o, all, sum)
  local own = { since = call.now, signs = {}, level = sum.level, pages = {}, checks = 0,
    detail = "its pages " .. sum.first.detail }
  own.signs[sum.first.sign] = true
  for _, suspect in ipairs(all) do
    if suspect.level == sum.level and #own.pages < KEPT_PAGES then
      table.insert(own.pages, suspect.entry)
    end
  end
  o.wall = own
  parking.stop_unparking(s, name)
  if has_been_good(o, all, sum) then
    tell(s, "has put up a wall, so its jobs wait and no row is changed: " .. own.detail)
    return wait(s, name, o)
  end
  tell(s, "turns the crawler away, so its jobs fail: " .. own.detail)
  o.witnesses = nil
  give_up(s, name, o)
end

local function check_wall(s, name, o)
  local own = o.wall
  local candidates = checks.candidates(s, name, own.level, own.checks)
  for _, text in ipairs(own.pages) do
    candidates[#candidates + 1] = text
  end
  checks.send(s, name, o, candidates[own.checks % #candidates + 1])
end

function wall.review(s, name, o)
  local own, late = o.wall, call.now - o.wall.due
  if o.check_at then
    return checks.await(s, name, o)
  elseif own.given_up_in then
    return stop_waiting(s, name)
  elseif late < 0 then
    return watch.until_time(s, name, own.due)
  elseif s.queued + s.busy + (s.overflow or 0) == 0 and not (s.parked_at or {})[name] then
    return wall.remove(s, name, o) -- Its jobs have been cancelled.
  elseif late > LATE_MS then
    own.since = own.since + late -- A pause, a closed window or a stopped crawl was not the site's.
  end
  check_wall(s, name, o)
end

function wall.note_check(s, name, o, answer)
  local own = o.wall
  if evidence.clears(answer, own.signs) then
    tell(s, "answers as before again")
    o.proven, o.fell_in = answer.entry, crawl.state.round.number
    return wall.remove(s, name, o)
  end
  own.checks = own.checks + 1
  if own.given_up_in then
    return give_up(s, name, o)
  end
  wait(s, name, o)
end

-- Has the origin's next suspect begin anew, if its wall has been given up on.
function wall.forget(s, name)
  local own = origin.get(s, name).wall
  if own and own.given_up_in then
    wall.remove(s, name, origin.change(s, name))
  end
end

-- What becomes of a patient job of an origin that has a wall or is halted: "park", "wait" or
-- "fail". After "go" the site's next entry is to be offered anew.
function wall.judge_job(s, name)
  local o = origin.change(s, name)
  local own = o.wall
  if own and not own.given_up_in then
    return "park"
  elseif own and (own.given_up_in ~= crawl.state.round.number or wall.is_accepted(s)) then
    wall.forget(s, name)
    return "go"
  elseif own and not o.check_at and call.now >= own.due then
    check_wall(s, name, o)
    return "go"
  end
  return (o.check_at or not own) and "wait" or "fail"
end

-- Has the site's walls checked at once.
function wall.check_now(s)
  for name in pairs(s.watched or {}) do
    local o = origin.change(s, name)
    if o.wall and not o.check_at and o.wall.due > call.now then
      o.wall.due = call.now
      watch.until_time(s, name, call.now)
    end
  end
end

return wall
