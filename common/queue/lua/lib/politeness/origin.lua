-- What the fleet knows of an origin. A probe is a request for the origin's robots.txt, and shows
-- both what it allows and whether it is up. The origin's jobs wait for the answer.
--
-- A stored format: an origin is packed by these names, and by those of the modules in lib/outage/
-- and lib/wall/.
--
--   asking         a probe is queued, in flight or waiting for a retry
--   robots_digest  of its robots.txt, or ""; valid until `expires`, for the agent `reader`
--   strikes        signs that it is down, since it last answered
--   cause          why the last probe failed, with `detail`
--   down_until     its jobs fail with that cause until then
--   address        that a fetcher has found for its host
local call = require("call")
local records = require("records")
local keys = require("keys")
local site = require("site")

local ROBOTS_MS = 24 * 3600 * 1000
local KEPT_MS = ROBOTS_MS + 3600 * 1000
local DOWN_MS = 5000
local SUSPECT_MS = 60000 -- for so long after an origin was down, its probes get no retries
local MOST_STRIKES = 8

local origin = {
  events = nil, -- for a fetcher to log, each as calls.def has it
}
local unknown, changed = {}

call.on_begin(function()
  origin.events, changed = {}, {}
end)

local function key_of(site_name, name)
  return keys.origin .. site_name .. " " .. name
end

-- The result must not be changed.
function origin.get(s, name)
  local key = key_of(s.name, name)
  return changed[key] or records.peek(key) or unknown
end

function origin.change(s, name)
  local key = key_of(s.name, name)
  changed[key] = changed[key] or records.get(key) or {}
  return changed[key]
end

-- Whether its jobs need no new request for robots.txt.
function origin.has_rules(s, o)
  local reader = site.settings(s.name).reader
  return reader == "" or (o.reader == reader and o.expires > call.now)
end

-- "ready", "down", "asking", or "unknown" if it needs a probe.
function origin.standing(s, o)
  if o.asking then
    return "asking"
  elseif (o.down_until or 0) > call.now then
    return "down"
  elseif o.cause or (o.strikes or 0) >= MOST_STRIKES then
    return "unknown"
  end
  return origin.has_rules(s, o) and "ready" or "unknown"
end

function origin.was_down(o)
  return (o.down_at or 0) + SUSPECT_MS > call.now
end

-- The address of the origin's host, or nil if it is not known.
function origin.address(o, host)
  return o.address or ((string.find(host, "^[%d.]+$") or string.find(host, "^%[")) and host) or nil
end

-- Adds strikes; a negative number clears them.
function origin.strike(s, name, count)
  s.has_strikes = s.has_strikes or count > 0 or nil
  local strikes = origin.get(s, name).strikes
  if count > 0 or (count < 0 and strikes) then
    origin.change(s, name).strikes = count > 0 and (strikes or 0) + count or nil
  end
end

function origin.set_rules(s, name, digest, text, crawl_delay)
  local o = origin.change(s, name)
  o.robots_digest, o.reader = digest, site.settings(s.name).reader
  o.expires, o.crawl_delay = math.floor(call.now) + ROBOTS_MS, crawl_delay
  if digest ~= "" then
    call.write("SET", keys.robots .. digest, text, "PX", KEPT_MS)
  end
  site.heed_crawl_delay(s, name, crawl_delay)
end

function origin.mark_down(o)
  o.asking, o.down_at, o.down_until = nil, call.now, call.now + DOWN_MS
end

call.on_commit(function()
  for key, o in pairs(changed) do
    records.put(key, o, not (o.asking or o.held or o.is_down or o.timer) and KEPT_MS or nil)
  end
end)

return origin
