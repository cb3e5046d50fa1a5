-- The waiting jobs: a list for each site and priority, a sorted set of jobs that wait for a time,
-- and a list of jobs that will fail unsent. Callers update the counts, except on requeueing.
local call = require("call")
local lists = require("lists")
local sorted = require("sorted")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local limit = require("limit")
local site = require("site")
local entry = require("entry")
local overflow = require("overflow")

local frontier = { RESOURCE_PRIORITY = 1.25e9, LOGIN_PRIORITY = 2e9, PROBE_PRIORITY = 2 ^ 31 }
local DUE_AT_ONCE = 500

function frontier.queue_key(name, priority)
  return priority == 0 and keys.queue .. name or keys.queue .. name .. " " .. priority
end

function frontier.push(name, text, priority, at_front)
  local s, push = site.get(name), at_front and lists.push_front or lists.push
  push(frontier.queue_key(name, priority), text)
  if priority ~= 0 then
    sorted.set(keys.priorities .. name, tostring(priority), priority)
    s.has_priorities = true
  end
  s.queued, s.awaits_probe = s.queued + 1, nil
  if crawl.state.logging_in and priority >= frontier.LOGIN_PRIORITY then
    crawl.state.logging_in[name], s.line = true, nil
    site.note_advance()
  end
end

-- Queues a job that is new, behind those of its site and priority, wherever they are.
function frontier.add(name, text, priority)
  if not overflow.take(site.get(name), text, priority) then
    frontier.push(name, text, priority)
  end
end

-- Whether a member of keys.later waits for its not_before, rather than for a retry.
local function is_scheduled(text, at_front)
  return not at_front and not entry.is_probe(text)
end

-- Pushes the entry once the time `at` has come. Returns its member of keys.later, if it has one.
function frontier.push_at(at, name, text, priority, at_front)
  if at <= call.now then
    return frontier.push(name, text, priority, at_front)
  end
  -- Members of equal score sort by their bytes, so the serial keeps them first in, first out.
  local serial = string.format("%016.0f", crawl.next_serial())
  local member = cmsgpack.pack(serial, name, text, priority, at_front or false)
  sorted.set(keys.later, member, at)
  site.note_advance()
  if is_scheduled(text, at_front) then
    crawl.set_aside(1)
  end
  return member
end

-- Returns a job or probe whose lease has ended to the frontier. Its next attempt may be on another
-- site.
function frontier.requeue(name, text, wait, priority)
  if not entry.is_probe(text) then
    crawl.move("fetching", nil)
  end
  cluster.send(name, "requeue", name, text, wait, priority)
end

function cluster.handlers.requeue(name, text, wait, priority)
  if entry.is_probe(text) then
    return frontier.push_at(call.now + wait, name, text, frontier.PROBE_PRIORITY)
  end
  frontier.push_at(call.now + wait, name, text, priority, true)
  crawl.move(nil, "waiting")
end

-- Returns the site, the entry, its priority and whether it goes to the front.
function frontier.unpack_later(member)
  return select(2, cmsgpack.unpack(member))
end

-- Removes a member that keys.later has. Returns what frontier.unpack_later() does.
function frontier.remove_later(member)
  local name, text, priority, at_front = frontier.unpack_later(member)
  sorted.set(keys.later, member, false)
  if is_scheduled(text, at_front) then
    crawl.set_aside(-1)
  end
  return name, text, priority, at_front
end

function frontier.queue_due_jobs()
  if (select(2, sorted.lowest(keys.later)) or limit.NEVER) > call.now then
    return
  end
  for _, member in ipairs(sorted.up_to(keys.later, call.now, DUE_AT_ONCE)) do
    frontier.push(frontier.remove_later(member))
  end
end

-- Returns a site's next entry and its priority, and leaves it there. Returns nil if it has none, or
-- must wait for jobs of a higher priority to come back from the store.
function frontier.first(s)
  while true do
    local top = s.has_priorities and tonumber((sorted.highest(keys.priorities .. s.name)))
    s.has_priorities = top and true or nil
    local priority = top and top > 0 and top or 0
    local text = lists.first(frontier.queue_key(s.name, priority))
    if not text and top and top < 0 then
      priority = top
      text = lists.first(frontier.queue_key(s.name, priority))
    end
    if text or not top then
      s.queued = text and s.queued or 0
      return not (text and s.overflow and overflow.comes_first(s, priority)) and text or nil,
        priority
    end
    sorted.set(keys.priorities .. s.name, tostring(priority), false)
  end
end

-- Counts entries that have left the site's queues.
function frontier.count_removed(s, count)
  s.queued = s.queued - count
  if s.queued == 0 and s.has_priorities then
    sorted.clear(keys.priorities .. s.name)
    s.has_priorities = nil
  end
  if s.overflow then
    overflow.note_need(s)
  end
end

-- Takes the entry that frontier.first() gave, and those behind it that have the same kind, crashes
-- and origin, up to `most` in all.
function frontier.pop(s, priority, most)
  local key = frontier.queue_key(s.name, priority)
  local texts, count = most == 1 and { lists.first(key) } or lists.peek(key, most), 1
  local head = texts[2] and entry.head(texts[1])
  while texts[count + 1] and string.sub(texts[count + 1], 1, #head) == head do
    count = count + 1
  end
  for i = #texts, count + 1, -1 do
    texts[i] = nil
  end
  lists.drop(key, count)
  frontier.count_removed(s, count)
  return texts
end

-- Queues the job for any fetcher to record as ended by `cause`, without a request.
function frontier.fail_unsent(name, text, cause, detail)
  lists.push(keys.to_fail, cmsgpack.pack(name, text, cause, detail))
  site.note_advance()
end

function frontier.fail_cancelled(name, text)
  frontier.fail_unsent(name, text, "cancelled", "cancelled by the operator")
end

local function first_time(key)
  return select(2, sorted.lowest(key)) or limit.NEVER
end

-- When there is next something to lease. Outside a login, also returns that time for all but sites.
function frontier.next_at()
  site.reschedule()
  local logging_in, at = crawl.state.logging_in, first_time(keys.later)
  if logging_in then
    for name in pairs(logging_in) do
      at = math.min(at, site.ready_at(site.get(name)))
    end
    return at
  end
  at = math.min(at, first_time(keys.lines))
  return math.min(at, first_time(keys.due)), at
end

return frontier
