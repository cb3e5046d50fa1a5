-- What the fleet knows of a site, and of each of its origins that is known.
--
-- Returns  {} without a crawl
local calls = require("calls")
local args = require("args")
local keys = require("keys")
local crawl = require("crawl")
local site = require("site")
local describe = require("describe")

local function run(wanted)
  if not crawl.exists then
    return {}
  end
  local s, origins, met = site.get(wanted.site), {}, {}
  local function add(name)
    if name and not met[name] then
      met[name] = true
      origins[#origins + 1] = describe.origin(s, name) or nil
    end
  end
  add((describe.next_origin(s)))
  add(s.slowed_by)
  for _, name in ipairs(args.rest()) do
    add(name)
  end
  local missing = redis.call("HGET", keys.missing, s.name)
  return calls.reply.why_host({ site = describe.site(s.name), origins = origins,
    missing = missing and describe.missing(s.name, missing) })
end

return { run = run, is_read_only = true }
