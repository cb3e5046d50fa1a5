-- Tells an origin that is down from pages that fail, and has its jobs wait for its return.
--
-- A failure is held back (doubt.lua) until the origin answers again. After a run of failures, or
-- when no other job is left to answer, a probe asks for a witness. If that fails too, the origin is
-- down. Its jobs are parked, and probes go on at growing pauses until max-outage has passed.
--
-- A stored format. An origin has these fields:
--
--   failing_since  its first failure that no good page has followed, less any time without probes
--   is_down        its patient jobs are parked; or `is_given_up`: they fail, and count as missing
--   down_serial    the last lease id when a probe failed; only a later lease can show a return
--   probes         how many have failed since `failing_since`
--   next_probe     the member of keys.later that is due at `probe_at`
--   asked_for      the entry of the last probe, which was leased at `asked_at`
--   robots_probe   the entry that asks for its robots.txt
--   run            how many failures in a row call for a probe, if more than the least
--
-- A site's `troubled` has the origins that have a `failing_since`.
local call = require("call")
local hashes = require("hashes")
local sorted = require("sorted")
local keys = require("keys")
local crawl = require("crawl")
local site = require("site")
local origin = require("origin")
local entry = require("entry")
local frontier = require("frontier")
local parking = require("parking")
local doubt = require("doubt")
local witness = require("witness")

local MANY = 20 -- jobs, for which an origin that has never answered is waited for
local LEAST_RUN, MOST_RUN = 3, 48
local LEAST_PAUSE_MS, PAUSE_SHARE = 50, 1 / 4
local LONGEST_DOUBT_MS = 30000
local LATE_MS = 1000

-- What a lease's result shows of its origin. common/queue/lease/lease_result.h says what each is.
local outage = { ANSWERED = 1, WITNESS = 2, FAILED_AGAIN = 3, FAILED = 4, UNREACHED = 5 }

local function tell(kind, s, name, detail, ms)
  table.insert(origin.events,
    { kind = kind, site = s.name, origin = name, detail = detail, ms = ms })
end

-- Whether the origin's jobs are many, or show that it has answered before Redis knew of it.
local function has_jobs_to_wait_for(s, name)
  local queued, are_all = witness.queued(s, name)
  for _, text in ipairs(queued) do
    if entry.is_own_link(text) then
      return true
    end
  end
  -- To a link check, a host that never answers is a finding, however many links lead to it.
  return not crawl.limits.checks_links
    and (are_all and site.waiting(s) + s.busy or #queued) >= MANY
end

local function cancel_probe(o)
  if o.next_probe then
    sorted.set(keys.later, o.next_probe, false)
  end
  o.next_probe, o.probe_at = nil, nil
end

local function plan_probe(s, o, probe, at)
  cancel_probe(o)
  o.next_probe = frontier.push_at(at, s.name, probe, frontier.PROBE_PRIORITY)
  o.probe_at = math.max(at, call.now)
end

local function set_troubled(s, name, is_troubled)
  local troubled = s.troubled or {}
  troubled[name] = is_troubled or nil
  s.troubled = next(troubled) and troubled
end

local function stop_waiting(s, name, o)
  cancel_probe(o)
  if o.is_down then
    o.is_down = nil
    hashes.set(keys.down, s.name .. " " .. name, false)
    parking.unpark(s, name)
  end
end

-- Has the origin's next failure begin a new outage.
function outage.forget(s, name)
  local o = origin.change(s, name)
  if not o.held and not o.is_down then
    cancel_probe(o)
    o.failing_since, o.is_given_up, o.probes, o.down_serial = nil, nil, nil, nil
    set_troubled(s, name, false)
  end
end

local function probe_of_outage(s, name, o)
  return origin.has_rules(s, o) and witness.choose(s, name, o.probes or 0, {})
    or o.robots_probe or entry.probe("j0" .. name .. " / x", true)
end

-- Queues the probe that the job `text` has to wait for.
function outage.ask(s, name, text)
  local o = origin.change(s, name)
  o.robots_probe = entry.probe(text, true)
  frontier.push(s.name, (o.is_down or o.is_given_up) and probe_of_outage(s, name, o)
    or entry.probe(text, origin.was_down(o)), frontier.PROBE_PRIORITY)
  o.asking, o.cause = true, nil
end

-- A pause, a closed window or a stopped crawl delays a probe, and that time is not the origin's.
local function discount_lateness(o)
  local late = call.now - (o.probe_at or call.now)
  if o.failing_since and late > LATE_MS then
    o.failing_since, o.probe_at = math.min(o.failing_since + late, call.now), call.now
  end
end

function outage.note_probe(s, name, text)
  local o = origin.change(s, name)
  discount_lateness(o)
  o.asked_for, o.asked_at = text, call.now
end

-- Returns the probe that can settle the doubts, or nil if they are better believed: there is no
-- other page to ask for, and the failures came from the site itself.
local function probe_of_doubts(s, name, o, held)
  local failed, is_unreached = {}, false
  for _, failure in ipairs(held) do
    failed[entry.target(failure.entry)], is_unreached = true, is_unreached or failure.is_unreached
  end
  return witness.choose(s, name, 0, failed)
    or is_unreached and (o.witnesses and o.witnesses[1] or o.robots_probe) or nil
end

local function review_origin(s, name)
  local o = origin.get(s, name)
  if not o.held or o.asking then
    return
  end
  local is_run = o.held >= (o.run or LEAST_RUN)
  local is_idle = s.busy == 0 and (s.queued == 0 or crawl.state.logging_in)
  if o.probe_at and not is_run and not is_idle then
    return
  end
  local held = doubt.all(s, name)
  local at = is_run and call.now
    or is_idle and (held[1].retry_at or call.now) or call.now + LONGEST_DOUBT_MS
  local probe = probe_of_doubts(s, name, o, held)
  o = origin.change(s, name)
  if not probe and at < call.now + LONGEST_DOUBT_MS then
    doubt.believe(s, name, math.huge)
    outage.forget(s, name)
  elseif probe and at < (o.probe_at or math.huge) then
    plan_probe(s, o, probe, at)
    o.asking = is_run or nil
  end
end

-- Plans the probes that the site's held failures call for, now that it has fewer jobs.
function outage.review(s)
  for name in pairs(s.held and s.troubled or {}) do
    review_origin(s, name)
  end
end

-- Whether the failure of the job `text` is to be held back.
function outage.doubts(s, text, sign)
  if sign < outage.FAILED_AGAIN or not entry.is_patient(text) then
    return false
  end
  local name = entry.origin(text)
  local o = origin.get(s, name)
  return o.failing_since ~= nil or (sign > outage.FAILED_AGAIN
    and (o.witnesses ~= nil or (sign == outage.UNREACHED
      and (entry.is_own_link(text) or has_jobs_to_wait_for(s, name)))))
end

-- `failure` is as doubt.lua describes it.
function outage.hold(s, failure)
  local name = entry.origin(failure.entry)
  local o = origin.change(s, name)
  o.failing_since, o.robots_probe = o.failing_since or call.now, entry.probe(failure.entry, true)
  set_troubled(s, name, true)
  doubt.hold(s, name, failure)
  if o.is_down then
    doubt.refund(s, name)
  end
end

-- The origin's robots.txt, or a page, has answered.
local function resume(s, name, o)
  if o.down_at then
    tell("back", s, name)
    doubt.refund(s, name)
  end
  o.cause, o.detail, o.strikes, o.down_at, o.down_until = nil, nil, nil, nil, nil
  s.awaits_probe = nil
  stop_waiting(s, name, o)
end

-- A job of the lease `lease_id` has had an answer from the site itself.
function outage.note_answer(s, text, lease_id)
  local name = entry.origin(text)
  local o = s.troubled[name] and origin.change(s, name)
  if o and lease_id > (o.down_serial or 0) then
    if o.down_at then
      resume(s, name, o)
    end
    doubt.believe(s, name, lease_id)
    o.run = nil
    outage.forget(s, name)
  end
end

-- A probe has had its robots.txt. That ends an outage for now, but only a page can confirm it.
function outage.note_robots(s, name)
  local o = origin.change(s, name)
  o.asking = nil
  local was_doubted = o.held and not o.down_at and o.asked_for == o.robots_probe and o.probe_at
  resume(s, name, o)
  if was_doubted and not o.witnesses then
    doubt.believe(s, name, math.huge)
    outage.forget(s, name)
  end
  outage.review(s)
end

-- A probe has had an answer for its page.
function outage.note_page(s, name)
  local o = origin.change(s, name)
  o.run = o.asking and o.held and math.min(2 * (o.run or LEAST_RUN), MOST_RUN) or o.run
  o.asking = nil
  resume(s, name, o)
  if o.asked_for and string.find(o.asked_for, "^w") then
    witness.add(s, name, o.asked_for)
  end
  doubt.believe(s, name, math.huge)
  outage.forget(s, name)
end

local function wait(s, name, o, ends)
  local pause = math.max((call.now - o.failing_since) * PAUSE_SHARE, site.settings(s.name).backoff,
    LEAST_PAUSE_MS)
  if not o.is_down then
    tell("awaited", s, name, o.detail, ends - call.now)
  end
  o.is_down = true
  parking.stop_unparking(s, name)
  plan_probe(s, o, probe_of_outage(s, name, o), math.min((o.asked_at or call.now) + pause, ends))
  hashes.set(keys.down, s.name .. " " .. name,
    cmsgpack.pack(o.detail, o.failing_since, ends, o.probe_at))
end

local function is_worth_waiting_for(s, name, o)
  if o.cause == "address" then
    return false
  elseif o.is_down then
    return (s.parked_at or {})[name] or s.queued + s.busy > 0 or s.overflow
  end
  return o.witnesses or o.held or o.failing_since or has_jobs_to_wait_for(s, name)
end

-- A probe has failed for good, with the origin's `cause` and `detail`.
function outage.note_down(s, name)
  local o = origin.change(s, name)
  if o.is_given_up and not origin.was_down(o) then
    outage.forget(s, name)
  end
  local is_news, is_awaited = not o.down_at, is_worth_waiting_for(s, name, o)
  origin.mark_down(o)
  doubt.refund(s, name)
  if not is_awaited then
    stop_waiting(s, name, o)
    outage.forget(s, name)
    return is_news and tell("down", s, name, o.detail)
  end
  o.failing_since, o.probes = o.failing_since or call.now, (o.probes or 0) + 1
  o.down_serial = crawl.state.serial
  set_troubled(s, name, true)
  local ends = o.failing_since + site.settings(s.name).max_outage
  if call.now < ends and not o.is_given_up then
    return wait(s, name, o, ends)
  elseif not o.is_given_up then
    tell("given_up", s, name, o.detail, call.now - o.failing_since)
  end
  o.is_given_up = true
  stop_waiting(s, name, o)
end

-- Has the site's origins that are down probed at once.
function outage.probe_now(s)
  for name in pairs(s.troubled or {}) do
    local o = origin.change(s, name)
    if o.is_down and o.probe_at > call.now then
      plan_probe(s, o, probe_of_outage(s, name, o), call.now)
    end
  end
end

-- Returns the held jobs of all the site's origins to its queues.
function outage.refund_all(s)
  for name in pairs(s.troubled or {}) do
    doubt.refund(s, name)
  end
end

return outage
