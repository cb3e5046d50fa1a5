-- Which shared limits a site's request needs, and the taking of them: all at once, or none.
local call = require("call")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local worker = require("worker")
local shared_limit = require("shared_limit")

local HOSTS_PER_ADDRESS = 8 -- an address gets this many times a host's pace, unless it is set
local AUTOMATIC, NONE, BY_DOMAIN = 0, -1, 1
local UNLIMITED = 2 ^ 40
local RENEWALS_PER_TIMEOUT = 15

local site_limits = {}
local prefix, holder

call.on_begin(function()
  prefix, holder = nil, nil
end)

function site_limits.key(name)
  prefix = prefix or cluster.shared_prefix()
  return prefix .. name
end

function site_limits.check_access()
  shared_limit.check_access(site_limits.key(""))
end

function site_limits.is_address(name)
  return string.byte(name) == 97 -- the a of "address:"
end

-- A host shares its limit with its twin that begins with "www.".
function site_limits.name_of_host(host)
  return "host:" .. (string.match(host, "^www%.(.+%..+)") or host)
end

-- All of a part's sites on one address wait in one line, so they ask as one.
function site_limits.asker(name, site_name)
  return site_limits.is_address(name) and keys.prefix or keys.prefix .. site_name
end

-- Returns the connections and the interval that an address gets for a host with these settings, or
-- nil if it has no limit. A host that may go faster than the others raises it for itself.
function site_limits.address_pace(pace)
  local limits = crawl.limits
  local connections, interval, usual = limits.ip_connections, limits.ip_interval, limits.pace
  if connections == AUTOMATIC then
    connections = HOSTS_PER_ADDRESS * math.max(pace.connections, usual.connections)
  end
  if interval == AUTOMATIC then
    interval = math.min(math.max(pace.delay, pace.interval), math.max(usual.delay, usual.interval))
      / HOSTS_PER_ADDRESS
  end
  if connections ~= NONE or interval > 0 then
    return connections == NONE and UNLIMITED or connections, math.max(interval, 0)
  end
end

local function request_for(name, worker_id, site_name, connections, delay, interval, crawl_delay)
  return { name = name, key = site_limits.key(name), is_address = site_limits.is_address(name),
    crawl = keys.crawl_name, asker = site_limits.asker(name, site_name), worker = worker_id,
    site = keys.prefix .. site_name,
    connections = connections, delay = delay, interval = interval, crawl_delay = crawl_delay }
end

-- Returns the requests for a job on `host`. `pace` is the site's now, and `set_pace` its settings.
-- `address` is nil if it is not known.
function site_limits.requests(worker_id, s, pace, set_pace, host, address)
  local requests = { request_for(site_limits.name_of_host(host), worker_id, s.name,
    pace.connections, pace.delay, pace.interval, s.crawl_delay or 0) }
  if crawl.limits.politeness_key == BY_DOMAIN then
    requests[2] = request_for("domain:" .. s.name, worker_id, s.name, pace.connections, pace.delay,
      pace.interval, s.crawl_delay or 0)
  end
  local connections, interval = site_limits.address_pace(set_pace)
  if address and connections then
    requests[#requests + 1] = request_for("address:" .. address, worker_id, s.name, connections, 0,
      interval, 0)
  end
  return requests
end

-- Returns how many slots all the limits offer. If none, also returns the request that was refused,
-- and when to ask again. A turn at one limit is not kept while another is waited for.
function site_limits.ask(requests)
  local most = UNLIMITED
  for i, request in ipairs(requests) do
    local free, retry_at = shared_limit.ask(request)
    if free == 0 then
      for j = 1, i - 1 do
        shared_limit.give_up_turn(requests[j])
      end
      return 0, request, retry_at
    end
    most = math.min(most, free)
  end
  return most
end

-- Takes `count` slots of each, for consecutive leases. `waiting` more sites are in line for the
-- address. Returns whether a limit must hear when the request is written.
function site_limits.take(requests, lease_id, count, waiting)
  local reports_write = false
  for _, request in ipairs(requests) do
    reports_write = shared_limit.take(request, lease_id, count, waiting) or reports_write
  end
  cluster.tell_group("take", requests, lease_id, count, waiting)
  return reports_write
end

local function holder_of(worker_id, name, site_name)
  holder = holder or { crawl = keys.crawl_name }
  holder.worker, holder.asker = worker_id, site_limits.asker(name, site_name)
  return holder
end

-- In the next two, `lease` is as lease_end.lua unpacks it.
function site_limits.mark_written(worker_id, lease, at)
  for _, name in ipairs(lease.limits) do
    shared_limit.mark_written(site_limits.key(name), site_limits.is_address(name),
      holder_of(worker_id, name, lease.site), lease.id, at)
  end
  cluster.tell_group("written", lease.limits, lease.id, call.now - at)
end

-- A host's Crawl-delay, and a back-off of `backoff_ms`, then bind all who share its limit.
function site_limits.release(worker_id, lease, tried, at, crawl_delay, backoff_ms)
  for _, name in ipairs(lease.limits) do
    local key, is_host = site_limits.key(name), not site_limits.is_address(name)
    shared_limit.release(key, holder_of(worker_id, name, lease.site), lease.id, tried, at,
      is_host and crawl_delay)
    if is_host and backoff_ms then
      shared_limit.hold(key, backoff_ms)
    end
  end
  if not lease.was_refused then
    cluster.tell_group("release", lease.limits, lease.id, call.now - at, tried, lease.site,
      crawl_delay, backoff_ms)
  end
end

-- Tells the group now and then that the fetcher `me` is alive, so that its slots still count.
function site_limits.keep_alive(id, me)
  local limits = crawl.limits
  if me.group ~= limits.group
    or math.abs(call.now - me.group_at) >= limits.worker_timeout / RENEWALS_PER_TIMEOUT / 2 then
    shared_limit.keep_alive(site_limits.key(""), id, worker.lapse_ms())
    if me.earlier then
      shared_limit.keep_alive(site_limits.key(""), me.earlier, 0)
    end
    cluster.tell_group("alive", me.earlier or false)
    me.group, me.group_at, me.earlier = limits.group, call.now, nil
    worker.put(id, me)
  end
end

return site_limits
