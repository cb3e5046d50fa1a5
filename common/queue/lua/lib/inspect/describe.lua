-- Describes sites and origins for `trawl status` and `trawl why`. Nothing here writes.
local call = require("call")
local calls = require("calls")
local keys = require("keys")
local crawl = require("crawl")
local limit = require("limit")
local shared_limit = require("shared_limit")
local site_limits = require("site_limits")
local site = require("site")
local address_line = require("address_line")
local origin = require("origin")
local entry = require("entry")
local frontier = require("frontier")

local MOST_PRIORITIES = 8
local LATELY_MS = 2000

local describe = {}

-- Flattens a table into names and values, for reply_get(). True becomes 1, and false is left out.
function describe.fields(values)
  local flat = {}
  for name, value in pairs(values) do
    if value then
      flat[#flat + 1], flat[#flat + 2] = name, value
    end
  end
  return flat
end

-- The keys of a site's first few queues, in the order in which they are served.
function describe.queues(s)
  local priorities, queues = { 0 }, {}
  local highest = redis.call("ZRANGE", keys.priorities .. s.name, 0, MOST_PRIORITIES - 1, "REV")
  for _, priority in ipairs(highest) do
    priorities[#priorities + 1] = tonumber(priority)
  end
  table.sort(priorities, function(a, b) return a > b end)
  for i, priority in ipairs(priorities) do
    queues[i] = frontier.queue_key(s.name, priority)
  end
  return queues
end

-- The origin and the host of the site's next job, if it has one.
function describe.next_origin(s)
  for _, key in ipairs(describe.queues(s)) do
    local text = redis.call("LINDEX", key, 0)
    if text then
      return entry.origin(text), entry.host(text, s.name)
    end
  end
end

-- The shared limit that the site waits for, or has lately had to.
local function limited_by(s)
  local has_waited = s.line or math.max(s.retry_at or 0, s.limited_at or 0) + LATELY_MS > call.now
  return s.queued > 0 and has_waited and s.limited_by or nil
end

-- The names of the other crawls that use the limit `name`, as far as is known here.
function describe.other_crawls(name)
  return shared_limit.others(site_limits.key(name), keys.crawl_name)
end

-- Returns the address of the site's next job, if it is known, and that job's origin.
function describe.address(s)
  local next_origin, host = describe.next_origin(s)
  local o = next_origin and origin.get(s, next_origin) or {}
  return origin.address(o, host or s.name), o
end

-- Returns the reply `down` for a field of keys.down and its value.
function describe.down(field, packed)
  local name, own_origin = string.match(field, "^(%S*) (%S*)")
  local detail, since, ends, probe_at = cmsgpack.unpack(packed)
  return calls.reply.down({ site = name, origin = own_origin, detail = detail, since = since,
    ends = ends, probe_at = probe_at, is_wall = string.sub(field, -5) == " wall" })
end

-- Returns the reply `missing` for a field of keys.missing and its value.
function describe.missing(name, packed)
  local pages, detail = cmsgpack.unpack(packed)
  return calls.reply.missing({ site = name, detail = detail, pages = pages })
end

local function some_down(s)
  for ending, names in pairs({ [""] = s.troubled, [" wall"] = s.watched }) do
    for name in pairs(names) do
      local packed = redis.call("HGET", keys.down, s.name .. " " .. name .. ending)
      if packed then
        return describe.down(s.name .. " " .. name .. ending, packed)
      end
    end
  end
end

function describe.site(name)
  local s, set = site.get(name), site.settings(name)
  local address, o = describe.address(s)
  local ready, shared, slowed = site.ready_at(s), limited_by(s), s.slowdown and site.pace(s) or {}
  local turn = shared
    and shared_limit.turn_of(site_limits.key(shared), site_limits.asker(shared, name))
  local probes = redis.call("LLEN", frontier.queue_key(name, frontier.PROBE_PRIORITY))
  return calls.reply.site({
    name = name,
    now = call.now,
    waiting = site.waiting(s) - probes,
    fetching = s.busy,
    connections = set.connections,
    delay = set.delay,
    interval_us = set.interval * 1000 + 0.5,
    crawl_delay = s.crawl_delay,
    response_us = s.response,
    last = s.last,
    ready = ready < limit.NEVER and math.max(ready, s.due or 0, 1),
    backoff_until = s.backoff_until,
    is_retry_after = s.is_retry_after,
    is_paused = s.paused,
    is_crawl_paused = crawl.state.paused,
    is_logging_in = crawl.state.logging_in,
    is_asking = o.asking,
    failure = o.asking and o.cause and o.detail,
    slowed_delay = slowed.delay,
    slowed_connections = slowed.connections,
    address = address,
    limited_by = shared,
    lacks_slot = turn and turn.lacks_slot,
    other_crawls = shared and describe.other_crawls(shared),
    line = s.line and address_line.length(s.line),
    overflow = (s.overflow or 0) - (s.tail or 0),
    down = some_down(s),
  })
end

function describe.origin(s, name, with_text)
  local o = origin.get(s, name)
  return (o.expires or o.asking or o.cause or o.strikes) and describe.fields({
    name = name,
    standing = origin.standing(s, o),
    failure = o.cause and o.detail,
    expires = o.expires,
    crawl_delay = o.crawl_delay,
    has_robots_txt = (o.robots_digest or "") ~= "",
    text = with_text and o.robots_digest and redis.call("GET", keys.robots .. o.robots_digest),
  })
end

return describe
