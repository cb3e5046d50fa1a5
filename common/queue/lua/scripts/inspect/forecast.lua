-- What a forecast needs to know of some sites, as a `site_forecast` for each.
--
-- Args     sites; or none, for those with the most to fetch and the one that is due first
local call = require("call")
local calls = require("calls")
local args = require("args")
local keys = require("keys")
local crawl = require("crawl")
local site_limits = require("site_limits")
local site = require("site")
local describe = require("describe")

local SAMPLE = 20

local function forecast_site(name)
  local s = site.get(name)
  local surveyed = redis.call("HGET", keys.surveyed, name) or "0 0"
  local response, crawl_delay, last_address = string.match(surveyed, "(%S*) (%S*) ?(%S*)")
  local pending = tonumber(redis.call("HGET", keys.round_pending, name)) or 0
  local address = describe.address(s) or (last_address ~= "" and last_address)
  return calls.reply.site_forecast({
    name = name,
    pages = site.waiting(s) + s.busy + pending,
    response_us = s.response or tonumber(response),
    crawl_delay = s.crawl_delay or tonumber(crawl_delay),
    address = address,
    host_crawls = 1 + #describe.other_crawls(site_limits.name_of_host(name)),
    address_crawls = 1 + (address and #describe.other_crawls("address:" .. address) or 0),
    slowed_delay = s.slowdown and site.pace(s).delay,
  })
end

local function run()
  local first = redis.call("ZRANGE", keys.due, 0, 0)[1]
  local wanted = args.remain() and { args.rest() } or {
    { first },
    redis.call("ZRANGE", keys.load, 0, SAMPLE - 1, "REV"),
    redis.call("HRANDFIELD", keys.round_pending, SAMPLE),
  }
  local sites, met = {}, {}
  for _, names in ipairs(wanted) do
    for _, name in ipairs(names) do
      if not met[name] then
        sites[#sites + 1], met[name] = forecast_site(name), true
      end
    end
  end
  return calls.reply.forecast({ now = call.now, began = crawl.state.round.began or call.now,
    first_site = first, sites = sites })
end

return { run = run, is_read_only = true }
