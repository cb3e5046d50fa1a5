-- Describes some sites, for the dashboard's table of hosts. A search goes on from a cursor, so the
-- cost of one call does not grow with the crawl.
local calls = require("calls")
local keys = require("keys")
local crawl = require("crawl")
local describe = require("describe")

local SCANNED_AT_ONCE = 2000

-- Each returns the next cursor, the names, and how far apart those stand in the list.
local finders = {}

local function scan(command, key, wanted)
  local pattern = "*" .. string.gsub(wanted.search, "%p", "\\%0") .. "*"
  return unpack(redis.call(command, key, wanted.cursor, "MATCH", pattern, "COUNT", SCANNED_AT_ONCE))
end

function finders.fullest(wanted)
  return "0", redis.call("ZRANGE", keys.load, 0, wanted.most - 1, "REV")
end

function finders.paused(wanted)
  return scan("SSCAN", keys.paused, wanted)
end

function finders.waiting(wanted)
  local cursor, names_and_scores = scan("ZSCAN", keys.load, wanted)
  return cursor, names_and_scores, 2
end

function finders.named(wanted)
  return "0", { wanted.search }
end

local function run(wanted)
  if not crawl.exists then
    return calls.reply.hosts({ cursor = "0" })
  end
  local cursor, names, step = finders[wanted.among](wanted)
  local sites = {}
  for i = 1, math.min(#names, wanted.most * (step or 1)), step or 1 do
    sites[#sites + 1] = describe.site(names[i])
  end
  return calls.reply.hosts({ cursor = cursor, sites = sites })
end

return { run = run, is_read_only = true }
