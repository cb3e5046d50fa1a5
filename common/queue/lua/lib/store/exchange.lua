-- An exchange is one transaction in the store, which an updater makes beside a batch. It writes the
-- needy sites' tails and what is unstored, and takes chunks for the sites that are running low.
--
-- Redis changes nothing until the updater reports, and one exchange is under way at a time. The
-- store first undoes any exchange after the last that Redis knows of. So a job comes back exactly
-- once, whether an updater dies or Redis goes back in time.
--
-- A stored format. The state has these fields:
--
--   stored      jobs that have overflowed to the store
--   exchanged   the id of the last exchange of chunks, which is the time at which it began
--   exchanger   the updater that is making the one in keys.exchange
--   has_chunks  the store keeps chunks that were taken, in case Redis is lost
local call = require("call")
local calls = require("calls")
local args = require("args")
local records = require("records")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local site = require("site")
local overflow = require("overflow")
local frontier = require("frontier")

local MOST_SITES, MOST_JOBS, MOST_BYTES = 200, 5000, 4 * 1024 * 1024
local MOST_TO_FAIL = 5000 -- cancelled jobs that wait for a fetcher

local exchange = {}
local was_due

call.on_begin(function()
  was_due = nil
end)

local function is_last()
  return crawl.state.has_chunks and crawl.counts.done == crawl.counts.admitted
end

local function is_due()
  local state = crawl.state
  return not state.exchanger and (state.needy or state.unstored or is_last())
end

-- Wakes an updater, if an exchange is due.
function exchange.wake()
  was_due = false
end

local function or_nil(count)
  return count > 0 and count or nil
end

-- Returns the first of the list's entries that fit into `left`, and takes them from it.
local function peek_within(key, most, left)
  local found = {}
  while #found < most and left.jobs > 0 and left.bytes > 0 do
    local before = #found
    found = lists.peek(key, before + math.min(most - before, left.jobs, math.max(before, 32)))
    for i = before + 1, #found do
      left.bytes = left.bytes - #found[i]
    end
    left.jobs, most = left.jobs - (#found - before), #found > before and most or 0
  end
  return found
end

-- A refill must know the whole overflow, so it waits until the tail has gone, if the site can.
local function offer_site(s, left)
  local lines = peek_within(keys.tail .. s.name, s.tail or 0, left)
  local is_whole = #lines == (s.tail or 0)
  local wanted = (is_whole or s.queued == 0) and s.overflow and overflow.wanted(s) or 0
  s.tail_priority, left.wanted = not is_whole and s.overflow_priority or nil, left.wanted - wanted
  return #lines, calls.reply.exchange_site({ site = s.name, lines = table.concat(lines, "\n"),
    wanted = wanted })
end

local function offer(under_way, reply)
  local left = { jobs = MOST_JOBS, bytes = MOST_BYTES, wanted = MOST_JOBS }
  local names = lists.length(keys.to_fail) < MOST_TO_FAIL and lists.peek(keys.needy, MOST_SITES)
    or {}
  site.fetch(names)
  for i, name in ipairs(names) do
    if math.min(left.jobs, left.bytes, left.wanted) > 0 then
      under_way.sites[i] = name
      under_way.handed[i], reply.sites[i] = offer_site(site.get(name), left)
    end
  end
  left = { jobs = MOST_JOBS, bytes = MOST_BYTES }
  for i, packed in ipairs(peek_within(keys.unstored, crawl.state.unstored or 0, left)) do
    local name, text, reason = cmsgpack.unpack(packed)
    under_way.links = i
    reply.links[i] = calls.reply.exchange_link({ site = name, entry = text, reason = reason })
  end
end

-- Returns the reply `exchange` for the updater `me`, or nil if it has none to make.
function exchange.begin(id, me)
  local state = crawl.state
  me.has_other_store = state.stored and me.has_other_store
  if not is_due() or me.has_other_store then
    return nil
  end
  local under_way = { id = math.max(math.floor(call.now), (state.exchanged or 0) + 1), sites = {},
    handed = {}, links = 0, is_last = is_last() }
  local reply = { prefix = keys.prefix, created = state.created, id = under_way.id,
    last_id = state.exchanged, chunk_size = overflow.chunk_size(), has_overflow = state.stored,
    is_last = under_way.is_last, sites = {}, links = {} }
  offer(under_way, reply)
  if under_way.sites[1] or under_way.links > 0 or under_way.is_last then
    state.exchanger = id
    records.put(keys.exchange, under_way)
    return calls.reply.exchange(reply)
  end
end

function exchange.abandon(id)
  if crawl.state.exchanger == id then
    crawl.state.exchanger = nil
    exchange.wake()
  end
end

local function count_stored(s, count)
  crawl.state.stored = or_nil((crawl.state.stored or 0) + count)
  s.overflow = or_nil((s.overflow or 0) + math.min(count, 0))
end

local function queue_lines(s, lines)
  local count = 0
  for priority, cancels, text in string.gmatch(lines, "(%S+) (%d+) ([^\n]+)") do
    count = count + 1
    if overflow.was_cancelled(s, text, tonumber(cancels)) then
      frontier.fail_cancelled(s.name, text)
    else
      frontier.push(s.name, text, tonumber(priority))
    end
  end
  return count
end

local function refill(back)
  local s = site.get(back.site)
  count_stored(s, -queue_lines(s, back.lines))
  -- Redis has gone back to before these jobs were done, and their chunks were deleted.
  local gone = not back.has_more and (s.overflow or 0) - (s.tail or 0) or 0
  if gone > 0 then
    count_stored(s, -gone)
    crawl.move("waiting", "done", gone)
  end
  local next_priority = back.has_more and back.next_priority or s.tail_priority
  s.overflow_priority = s.overflow and math.max(next_priority or 0, s.tail_priority or -math.huge)
  s.cancelled = s.overflow and s.cancelled and math.min(s.cancelled, s.overflow)
  s.awaits_probe, s.awaits_refill = nil, nil
end

local function note_stored(under_way)
  local state = crawl.state
  for i, name in ipairs(under_way.sites) do
    local s, handed = site.get(name), under_way.handed[i]
    lists.drop(keys.tail .. name, handed)
    count_stored(s, handed)
    s.tail, s.is_needy = or_nil((s.tail or 0) - handed), nil
  end
  lists.drop(keys.needy, #under_way.sites)
  lists.drop(keys.unstored, under_way.links)
  state.needy = or_nil((state.needy or 0) - #under_way.sites)
  state.unstored = or_nil((state.unstored or 0) - under_way.links)
  state.links_to_flush = or_nil((state.links_to_flush or 0) - under_way.links)
  state.has_chunks = (under_way.sites[1] or (state.has_chunks and not under_way.is_last)) and true
    or nil
  state.exchanged = (under_way.sites[1] or under_way.is_last) and under_way.id or state.exchanged
end

-- Acts on the step `exchanged` of the updater `me`.
function exchange.finish(id, me, step)
  local refills, under_way = {}, crawl.state.exchanger == id and records.get(keys.exchange)
  for i = 1, step.count do
    refills[i] = args.read("refill")
  end
  if not under_way or under_way.id ~= step.id then
    return
  end
  exchange.abandon(id)
  me.has_other_store = step.is_other_store or nil
  if step.is_other_store or step.is_overtaken then
    return
  end
  site.fetch(under_way.sites)
  note_stored(under_way)
  for _, back in ipairs(refills) do
    refill(back)
  end
  for _, name in ipairs(under_way.sites) do
    overflow.note_need(site.get(name))
  end
  crawl.recount()
  crawl.announce()
  crawl.wake() -- The inbox may have room now.
end

-- Notes whether an exchange is due before the call changes anything.
function exchange.watch()
  was_due = is_due()
end

call.on_commit(function()
  if crawl.exists and not was_due and is_due() and lists.length(keys.store_wake) == 0 then
    lists.push(keys.store_wake, "1")
  end
end)

return exchange
