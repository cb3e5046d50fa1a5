-- Tells a wall, such as a block page or an expired login, from a site that has really changed.
--
-- A parser holds back an answer that may be a wall's: a suspect. Its `sign` says in what way:
--
--   denied, gone      401 or 403; 404 or 410
--   blank, challenge  its fields are all empty; it is a page for robots
--   guest             it lacks fields that it had, and what the login expects
--   to D, same D      it redirects; it has a new title. D is a digest of where to, or of the page.
--   weak D C          it has changed in a way that real pages often do
--
-- Its `level` is the kind of page that it was; see common/core/refresh/look.h. A good page of that
-- kind clears it, and it goes on as data. After a run of suspects, or when no page is left to clear
-- them, checks ask for pages that were good. If those fail too, the origin has a wall
-- (wall.lua), and the answers are dropped. A short wall may fall before any check, so one of a
-- cleared run is asked for again too.
--
-- A stored format. An origin has these fields:
--
--   good       while it has suspects: see evidence.lua
--   checked    the targets of the checks that have failed for them, as keys
--   is_halted  its jobs wait for a check
--   repeating  the check under way is for a suspect with this sign; if so again, `is_confirmed`
--   repeated   the targets of the last such checks
--   patience   after a run that was real: its `sign`, and the `count` that calls for a check
local call = require("call")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local site = require("site")
local origin = require("origin")
local entry = require("entry")
local stage = require("stage")
local login = require("login")
local suspects = require("suspects")
local checks = require("checks")
local evidence = require("evidence")
local watch = require("watch")
local wall = require("wall")

local LEAST_RUN, MOST_PATIENCE = 3, 48
local MOST_SUSPECTS = 1000 -- half as many halt their origin; further ones are fetched again
local LONGEST_DOUBT_MS = 30000
local LOOK_AGAIN_MS = 1000 -- in case the site runs out of jobs, and no parser says so
local PARSERS_MS = 500 -- for which an idle site's other pages may still be with the parsers
local KEPT_REPEATS = 16

local suspicion = {}
local touched

call.on_begin(function()
  touched = {}
end)

local function patience_with(o, sign)
  return o.patience and o.patience.sign == sign and o.patience.count or 0
end

local function grow_patience(o, sign, least)
  o.patience = { sign = sign,
    count = math.min(2 * math.max(patience_with(o, sign), least), MOST_PATIENCE) }
end

local function stop_doubting(s, name, o)
  o.good, o.checked, o.is_halted, s.awaits_probe = nil, nil, nil, nil
  watch.stop(s, name)
end

-- Lets a suspect go on as data. It is fetched once more first where the origin's walls come and go,
-- and where it may be the stray answer of one server among several.
local function release(s, o, suspect)
  local is_risky = o.fell_in == crawl.state.round.number or suspect.may_be_stray
  if wall.is_accepted(s) then
    suspects.pass_on(suspect, suspects.ACCEPTED)
  elseif is_risky and not suspect.was_doubted and not string.find(suspect.sign, "^weak") then
    suspects.refund(s, suspect)
  else
    suspects.pass_on(suspect, suspects.BELIEVED)
  end
end

local function believe(s, name, o)
  for _, suspect in ipairs(suspects.all(s, name)) do
    release(s, o, suspect)
  end
  suspects.keep(s, name, {})
  stop_doubting(s, name, o)
end

-- Sends the next check, or decides if there have been enough. Deleted pages are common, so it takes
-- more of them to show a wall.
local function check_suspects(s, name, o, all, sum)
  local checked, failed = o.checked or {}, 0
  for _ in pairs(checked) do
    failed = failed + 1
  end
  if failed < (sum.first.sign == "gone" and 6 or 3) then
    for _, text in ipairs(checks.candidates(s, name, sum.level, failed)) do
      if not checked[entry.target(text)] and not sum.targets[entry.target(text)] then
        o.is_halted = true
        return checks.send(s, name, o, text)
      end
    end
  end
  local may_be_dead_links = sum.level == 0 and sum.first.sign == "gone"
    and not (o.witnesses and checked[entry.target(o.witnesses[1])])
  if sum.count + failed >= sum.many and not may_be_dead_links then
    suspects.refund_all(s, name)
    stop_doubting(s, name, o)
    return wall.put_up(s, name, o, all, sum)
  end
  believe(s, name, o)
end

-- Asks again for one of the suspects, if they are a run. Returns whether it has.
local function repeat_one(s, name, o, held)
  local sum, repeated = evidence.sum_up(held), o.repeated or {}
  local sign, target = sum.first.sign, entry.target(sum.first.entry)
  for _, each in ipairs(repeated) do
    if each == target then
      return false
    end
  end
  if sum.count < math.max(patience_with(o, sign), math.min(sum.many, LEAST_RUN))
    or string.find(sign, "^weak") or (sum.level == 0 and sign ~= "challenge") then
    return false
  end
  table.insert(repeated, 1, target)
  o.repeating, o.repeated, repeated[KEPT_REPEATS + 1] = sign, repeated, nil
  checks.send(s, name, o, sum.first.entry)
  return true
end

local function review_suspects(s, name, o)
  if o.check_at and o.suspects then
    return checks.await(s, name, o)
  end
  local held = suspects.all(s, name)
  local all, cleared = evidence.sift(held, o.good)
  if cleared[1] and not o.is_confirmed and repeat_one(s, name, o, held) then
    return
  end
  o.is_confirmed = nil
  suspects.keep(s, name, all)
  for _, suspect in ipairs(cleared) do
    release(s, o, suspect)
  end
  if not all[1] then
    return stop_doubting(s, name, o)
  end
  local sum, is_idle = evidence.sum_up(all, o.good), s.busy + s.queued == 0
  local is_run = o.checked or sum.count >= math.max(sum.many, patience_with(o, sum.first.sign))
    or #all >= MOST_SUSPECTS / 2
  local due = not is_idle and all[1].at + LONGEST_DOUBT_MS
    or crawl.counts.parsing > 0 and all[#all].at + PARSERS_MS or call.now
  if not is_run and due > call.now then
    watch.until_time(s, name, math.min(due, call.now + LOOK_AGAIN_MS))
  elseif is_run or sum.is_harmful or sum.count >= sum.many or not is_idle then
    check_suspects(s, name, o, all, sum)
  else
    believe(s, name, o)
  end
end

-- Decides what is to be done about the origin now.
function suspicion.review(s, name)
  local o = origin.change(s, name)
  if checks.is_lost(o) then
    o.check_at, o.repeating = nil, nil
  end
  if o.wall then
    return wall.review(s, name, o)
  end
  review_suspects(s, name, o)
end

local function touch(s, name)
  if not touched[s.name .. " " .. name] then
    touched[s.name .. " " .. name], touched[#touched + 1] = true, { s, name }
  end
end

-- Reviews the origins that a parser's turn has brought news of.
function suspicion.review_touched()
  for _, pair in ipairs(touched) do
    suspicion.review(pair[1], pair[2])
  end
end

local function note_good(o, lease, level)
  if level >= 0 then
    o.good = o.good or {}
    o.good[level] = math.max(o.good[level] or 0, lease)
  end
end

local function note_repeat(s, name, o, answer)
  if evidence.clears(answer, { [o.repeating] = true }) then
    suspects.refund_all(s, name)
    o.patience, o.fell_in = nil, crawl.state.round.number
  else
    o.is_confirmed = true
    grow_patience(o, o.repeating, LEAST_RUN)
  end
end

local function note_check(s, name, o, answer)
  local all = suspects.all(s, name)
  local sum = all[1] and evidence.sum_up(all)
  o.check_at = nil
  if o.wall then
    wall.note_check(s, name, o, answer)
  elseif o.repeating then
    note_repeat(s, name, o, answer)
  elseif sum and evidence.clears(answer, sum.signs) then
    o.proven = answer.entry
    if o.checked and (sum.count < LEAST_RUN or sum.level == 0) then
      suspects.refund_all(s, name) -- A wall may have fallen between the checks.
    elseif sum.level == 0 and sum.first.sign ~= "challenge" then
      grow_patience(o, sum.first.sign, sum.many)
    end
    o.checked, o.is_halted, s.awaits_probe = nil, nil, nil
    note_good(o, tonumber(answer.lease_id), answer.level)
  elseif sum then
    o.checked = o.checked or {}
    o.checked[entry.target(answer.entry)] = true
  end
  o.repeating = nil
end

-- `step` is a step `evidence`.
function suspicion.note_evidence(step)
  if origin.get({ name = step.site }, step.origin).suspects then
    local s = site.get(step.site)
    note_good(origin.change(s, step.origin), step.lease, step.level)
    touch(s, step.origin)
  end
end

-- `step` is a step `suspect`, whose job has left the parsers' ledger with `stage_entry`.
function suspicion.note_suspect(step, stage_entry)
  local s, name = site.get(step.site), entry.origin(step.entry)
  local o = origin.change(s, name)
  touch(s, name)
  if entry.is_check(step.entry) then
    checks.uncount()
    stage.discard_entry(stage_entry)
    return note_check(s, name, o, step)
  end
  local suspect = { entry = step.entry, priority = step.priority, stage_entry = stage_entry,
    sign = step.sign, detail = step.detail, level = step.level, lease = tonumber(step.lease_id),
    was_doubted = step.was_doubted or nil, may_be_stray = step.may_be_stray or nil }
  crawl.move("parsing", "waiting")
  if wall.is_accepted(s) then
    release(s, o, suspect)
  elseif o.wall or (o.suspects or 0) >= MOST_SUSPECTS
    or (step.asks_for_login and login.renew_for(suspect, step.was_relogged)) then
    suspects.refund(s, suspect)
  elseif step.is_aside and not o.suspects then
    suspects.pass_on(suspect, suspects.BELIEVED)
  else
    suspects.hold(s, name, suspect)
  end
end

-- Returns the suspects of all the site's origins to its queues.
function suspicion.refund_all(s)
  for name in pairs(s.watched or {}) do
    suspects.refund_all(s, name)
    touch(s, name)
  end
  suspicion.review_touched()
end

-- Takes whatever the site answers for the rest of this round as data.
function suspicion.accept(s)
  hashes.set(keys.accepted, s.name, crawl.state.round.number)
  for name in pairs(s.watched or {}) do
    touch(s, name)
  end
  for _, pair in ipairs(touched) do
    local name, o = pair[2], origin.change(s, pair[2])
    believe(s, name, o)
    wall.remove(s, name, o)
  end
end

return suspicion
