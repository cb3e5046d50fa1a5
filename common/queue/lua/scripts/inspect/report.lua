-- The details of `trawl status` that status.lua leaves out, to keep waiting for the end cheap.
-- The cost does not grow with the crawl.
--
-- Returns  names and values in turn; common/queue/control/report_reply.c reads them
local call = require("call")
local server = require("server")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local capacity = require("capacity")
local worker = require("worker")
local site = require("site")
local frontier = require("frontier")
local user_lists = require("user_lists")
local meter = require("meter")
local round = require("round")
local describe = require("describe")

local MOST_SITES = 10

local function processes()
  local live = {}
  for id, each in pairs(worker.all()) do
    if each.deadline >= call.now then
      live[#live + 1] = describe.fields({ role = each.role, process = each.process, cpu = each.cpu,
        busy = each.busy, stalled = each.stalled, capacity = each.capacity,
        leases = redis.call("HLEN", keys.leases .. id) })
    end
  end
  return live
end

-- The sites' scores are rough, so twice as many are read as are shown.
local function fullest_sites()
  local names, sites = redis.call("ZRANGE", keys.load, 0, 2 * MOST_SITES - 1, "REV"), {}
  table.sort(names, function(a, b)
    local more = site.waiting(site.get(a)) - site.waiting(site.get(b))
    return more > 0 or (more == 0 and a < b)
  end)
  for i = 1, math.min(#names, MOST_SITES) do
    sites[i] = describe.site(names[i])
  end
  return sites
end

local function is_due(key)
  return redis.call("ZRANGEBYSCORE", key, "-inf", call.now, "LIMIT", 0, 1)[1] ~= nil
end

local function add_crawl(report)
  report.rise = describe.fields(meter.rise())
  report.processes, report.sites = processes(), fullest_sites()
  report.pages = redis.call("LRANGE", keys.recent_pages, 0, -1)
  report.errors = redis.call("LRANGE", keys.recent_errors, 0, -1)

  local later = redis.call("ZRANGE", keys.later, 0, 0, "WITHSCORES")
  if later[1] then
    report.later, report.later_at = redis.call("ZCARD", keys.later), tonumber(later[2])
    report.later_site = describe.site((frontier.unpack_later(later[1])))
  end

  report.problem = user_lists.problem()
  report.results_full = not report.problem and user_lists.is_results_full()
  report.in_flight = crawl.state.in_flight
  report.is_due = is_due(keys.due) or is_due(keys.lines)
  report.is_low_on_memory = crawl.is_low_on_memory()
  report.frontier_full = capacity.inbox_room() <= 0 and (round.inbox_length() or 0) > 0
  report.backlog_full = capacity.backlog_jobs() > 0
    and (capacity.backlog_room() == 0 or next(crawl.state.blocked_fetchers) ~= nil)
end

local function run()
  local report = {
    now = call.now,
    server = cluster.server_id(),
    used_memory = tonumber(server.info("memory", "used_memory")),
    maxmemory = tonumber(server.info("memory", "maxmemory")),
    totals = describe.fields(meter.totals()),
    bounds = meter.BOUNDS_MS,
  }
  if crawl.exists then
    add_crawl(report)
  end
  return describe.fields(report)
end

return { run = run, is_read_only = true }
