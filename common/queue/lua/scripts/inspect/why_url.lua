-- Looks for a URL wherever Redis may have it. No list has an index, so each is searched only to a
-- fixed depth, and `unsearched` says that the URL may be waiting further on.
--
-- Returns  names and values in turn; common/queue/control/why_reply.c reads them
local call = require("call")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local worker = require("worker")
local site = require("site")
local entry = require("entry")
local frontier = require("frontier")
local seen = require("seen")
local variants = require("variants")
local describe = require("describe")

local DEPTH, STRIDE = 1000, 50
local MOST_BYTES = 2 * 1024 * 1024 -- read from any one key
local MOST_LEASES = 20000

local url, s, found -- the script's arguments, the URL's site, and the reply so far

-- Searches what `read` gives for each offset in turn. Returns the first match and its place, or
-- else nil and whether some are left unread.
local function search(read, matches)
  local count, bytes = 0, 0
  while count < DEPTH and bytes < MOST_BYTES do
    local part = read(count)
    if #part == 0 then
      return nil, false
    end
    for _, text in ipairs(part) do
      count, bytes = count + 1, bytes + #text
      if matches(text) then
        return text, count
      end
    end
  end
  return nil, #read(count) > 0
end

local function range(command, key, ...)
  local options = { ... }
  return function(at) return redis.pcall(command, key, at, at + STRIDE - 1, unpack(options)) end
end

local function from_tail(key)
  return function(at) return redis.pcall("LRANGE", key, -at - STRIDE, -at - 1) end
end

local function values_of(key)
  local cursor
  return function()
    local flat = {}
    while #flat == 0 and cursor ~= "0" do
      cursor, flat = unpack(redis.call("HSCAN", key, cursor or 0, "COUNT", STRIDE))
    end
    return flat
  end
end

local function is_entry(text)
  local own_origin, own_target = string.match(text, "^..([^ ]*) ([^ ]*)")
  return own_target == url.target and own_origin == url.origin and not entry.is_probe(text)
end

local function is_placed(name, text)
  return name == s.name and is_entry(text)
end

-- A job's own URL is the first in its JSON.
local function is_json(text)
  local at = select(2, string.find(text, '"url":%s*'))
  return text == url.href or (at and string.sub(text, at + 1, at + #url.quoted) == url.quoted)
end

local function look(place, read, matches)
  if not found.place then
    local text, more = search(read, matches)
    found.place, found.unsearched = text and place, found.unsearched or (not text and more)
    return text, more
  end
end

local function look_in_leases()
  local read = 0
  for id in pairs(s.busy > 0 and worker.all() or {}) do
    for _, packed in ipairs(read < MOST_LEASES and redis.call("HVALS", keys.leases .. id) or {}) do
      read = read + 1
      if string.find(packed, url.target, 1, true) and is_placed(cmsgpack.unpack(packed)) then
        found.place, found.process = "fetching", worker.get(id).process
        return
      end
    end
  end
end

local function look_in_frontier()
  local ahead = 0
  for _, key in ipairs(describe.queues(s)) do
    local text, place = look("waiting", range("LRANGE", key), is_entry)
    if text then
      found.position = ahead + place
    end
    ahead = ahead + redis.call("LLEN", key)
  end
  local member = look("later", range("ZRANGE", keys.later), function(packed)
    return is_placed(frontier.unpack_later(packed))
  end)
  found.later_at = member and tonumber(redis.call("ZSCORE", keys.later, member))
  found.unsearched = found.unsearched or (s.overflow or 0) > 0
end

-- These lists have the jobs of an origin that is down, has a wall, or is in doubt.
local function look_in_origin()
  local ending = s.name .. " " .. url.origin
  look("parked", from_tail(keys.parked .. ending), function(packed)
    return is_entry((cmsgpack.unpack(packed)))
  end)
  for _, place in ipairs({ "held", "suspected" }) do
    look(place, range("LRANGE", keys[place] .. ending), function(packed)
      return is_entry(cmsgpack.unpack(packed).entry)
    end)
  end
end

local function has_renderer()
  for _, each in pairs(worker.all()) do
    if each.role == "render" and each.deadline >= call.now then
      return true
    end
  end
end

local function run(wanted)
  if not crawl.exists then
    return {}
  end
  url, s = wanted, site.get(wanted.site)
  found = { now = call.now, seen = seen.has(url.fingerprint) }
  if found.seen then
    look_in_leases()
    look_in_frontier()
    look_in_origin()
    look("parsing", values_of(keys.ledger .. "parse"), is_json)
    look("rendering", values_of(keys.ledger .. "render"), is_json)
    look("updating", values_of(keys.ledger .. "update"), is_json)
  end
  if not found.place and search(range("LRANGE", keys.fetch), is_json) then
    found.place = "inbox"
  end
  found.dead = search(from_tail(keys.dead), function(text)
    return string.find(text, '"retry":{"url":' .. url.quoted, 1, true)
  end)
  found.site, found.origin = describe.site(s.name), describe.origin(s, url.origin, true)
  found.has_renderer = found.place == "rendering" and has_renderer()
  found.pages = math.max(cluster.pages_admitted(), 0)
  found.site_pages = tonumber(redis.call("HGET", keys.site_pages, s.name))
  found.variants = variants.count(url.path)
  found.tallies = redis.call("HGETALL", keys.tallies)
  return describe.fields(found)
end

return { run = run, is_read_only = true }
