-- The functions of cluster.lua for a crawl that is whole on one Redis.
local call = require("call")
local server = require("server")
local lists = require("lists")
local crawl = require("crawl")
local cluster = require("cluster")

local one_server = {}

local function nothing() end

local function always()
  return true
end

-- A call has begun.
one_server.begin = nothing

-- A client opens the crawl, with the arguments of `open`. Returns the number of shards.
one_server.open = nothing

-- Whether this part of the crawl has its settings, and so may lease.
one_server.is_ready = always

-- Returns why `limits` cannot be put into force, or nil.
one_server.check_limits = nothing

-- The settings have changed.
one_server.publish_settings = nothing

-- Messages. Each takes effect once, and the crawl does not finish before it has.

-- Whether decisions for the whole crawl are made here.
one_server.is_hub = always

-- Whether the site's jobs are kept here.
one_server.owns = always

-- Runs the handler of `kind` where the site's jobs are kept.
function one_server.send(_, kind, ...)
  cluster.handlers[kind](...)
end

-- Runs the handler of `kind` where decisions for the whole crawl are made.
function one_server.send_to_hub(kind, ...)
  cluster.handlers[kind](...)
end

-- Runs the handler of `kind` on every other part of the crawl that has sites.
one_server.broadcast = nothing

one_server.has_all_arrived = always

-- How many parts the crawl has.
function one_server.parts()
  return 1
end

-- Whether every other part of the crawl is known to have no work but what is set aside.
one_server.is_all_idle = always

-- If this part is idle, a counter that grows with any work that it does.
one_server.idle_count = nothing

-- Admission.

-- Offers a job to the part that owns its site.
one_server.pass_on = nothing

-- Returns true if it takes over a page that waits for its hop to be admitted.
one_server.defer_hop = nothing

-- How many pages count against max-pages, as far as is known here.
function one_server.pages_admitted()
  return crawl.counts.admitted - crawl.state.repeats
end

-- The same, where decisions for the whole crawl are made.
one_server.pages_counted = one_server.pages_admitted

-- Counts a job against max-pages. Returns true if another part must decide on it first.
one_server.ask_for_page = nothing

-- The first counts a page that was stored before, and the second says that all such are counted.
one_server.count_page = nothing
one_server.report_pages = nothing

-- Capacity. Where decisions for the whole crawl are made, the next four are of all its parts.

function one_server.waiting()
  return crawl.counts.waiting
end

function one_server.aside()
  return crawl.state.aside or 0
end

-- How many jobs and links Redis holds, which is what max-frontier bounds.
function one_server.held()
  return crawl.counts.waiting - (crawl.state.stored or 0) + (crawl.state.unstored or 0)
end

-- Whether an exchange is due or under way.
function one_server.is_storing()
  return (crawl.state.needy or crawl.state.unstored) ~= nil
end

-- This part's share of the frontier's cap.
function one_server.frontier_cap(cap)
  return cap
end

-- What is left of the frontier's `room` when the other parts are considered.
function one_server.frontier_room(room)
  return room
end

-- This part's share of the backlog's cap.
function one_server.backlog_cap()
  return crawl.limits.max_backlog
end

one_server.is_any_low_on_memory = nothing

-- Whether so many messages wait that no new work may begin.
one_server.is_congested = nothing

-- max-connections.

function one_server.spare_connections()
  return crawl.limits.max_connections - crawl.state.in_flight
end

one_server.take_connection = nothing
one_server.give_back_connection = nothing

-- Gives up the spare connections, and asks for a number of others. Returns false if leasing must
-- wait until the fetcher is woken.
function one_server.want_connections()
  return one_server.spare_connections() > 0
end

-- The limits of a politeness group.

-- The prefix of the limits that a lease takes at once.
function one_server.shared_prefix()
  return crawl.limits.group .. ":_shared:"
end

-- Notes what was done to those limits, if the group has others elsewhere that must agree.
one_server.tell_group = nothing

-- Runs a handler that works on the group's own limits, and that may answer the crawl by
-- cluster.from_group().
one_server.to_group = one_server.send_to_hub
one_server.from_group = one_server.send_to_hub

-- Acts on the answers that `group_turn` gave. Returns the leases that it refused.
one_server.hear_group = nothing

-- Returns the notes for the group as the argument of `group_turn`, or nil.
one_server.for_group = nothing

-- Users' lists.

-- The results list, if a script must check its type.
function one_server.own_results()
  return crawl.limits.results
end

function one_server.results_room(cap)
  return cap - lists.length(crawl.limits.results)
end

function one_server.append_result(json)
  lists.push(crawl.limits.results, json)
end

-- A reply key that cannot be written must not stop other jobs, so its reply is dropped and counted.
function one_server.append_reply(key, json)
  if not redis.acl_check_cmd("RPUSH", key, "") or server.wrong_kind(key, "list") then
    return crawl.tally("dropped:reply", 1)
  end
  lists.push(key, json)
  call.expire(key, crawl.limits.reply_ttl)
end

-- The id of the Redis server, if several parts may share one.
one_server.server_id = nothing

return one_server
