-- The lists that users read: dead jobs, results and replies.
local call = require("call")
local server = require("server")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local meter = require("meter")
local stages = require("stages")

local LOW_MEMORY_RESULTS = 100

local user_lists = {}
local checked

call.on_begin(function()
  checked = {}
end)

-- Returns a message if a user has put a key of another type in the place of a list.
function user_lists.problem_with(key)
  local kind = key and key ~= "" and server.wrong_kind(key, "list")
  return kind and key .. " is a " .. kind .. ", not a list; remove it" or nil
end

function user_lists.problem()
  local problem = user_lists.problem_with(keys.dead)
    or user_lists.problem_with(cluster.own_results())
  for name in pairs(stages) do
    problem = problem or user_lists.problem_with(keys[name])
  end
  return problem
end

-- Refuses the call if there is a problem with the list, which the call is about to use.
function user_lists.check(key)
  if key and not checked[key] then
    local problem = user_lists.problem_with(key)
    checked[key] = not problem or call.refuse("WRONGTYPE " .. problem)
  end
end

function user_lists.add_dead(json)
  user_lists.check(keys.dead)
  meter.totals().dead = meter.totals().dead + 1
  lists.push(keys.dead, json)
  local excess = lists.length(keys.dead) - crawl.limits.max_dead
  if excess > 0 then
    lists.drop(keys.dead, excess)
    crawl.tally("dropped:dead", excess)
    crawl.state.has_dropped_dead = true
  end
end

function user_lists.add_dead_text(text, cause, detail)
  user_lists.add_dead(cjson.encode({ job = text, error = cause, error_detail = detail }))
end

function user_lists.results_cap()
  local most = crawl.limits.max_results
  return crawl.is_low_on_memory() and math.min(most, LOW_MEMORY_RESULTS) or most
end

function user_lists.is_results_full()
  return crawl.limits.results ~= "" and cluster.results_room(user_lists.results_cap()) <= 0
end

function user_lists.results_room()
  if crawl.limits.results == "" then
    return math.huge
  end
  user_lists.check(cluster.own_results())
  local with_updaters = crawl.counts.updating - lists.length(keys.update)
    - lists.length(keys.again .. "update")
  return cluster.results_room(user_lists.results_cap()) - with_updaters
end

function user_lists.result(json)
  if crawl.limits.results ~= "" then
    user_lists.check(cluster.own_results())
    cluster.append_result(json)
  end
end

function user_lists.reply(key, json)
  if key then
    -- A bridge's callers share one list, and a tag in front says whose reply it is.
    local list, tag = string.match(key, "^(.+:reply:_bridge:%x+)#(%d+)$")
    cluster.append_reply(list or key, list and tag .. " " .. json or json)
  end
end

return user_lists
