-- The functions of cluster.lua for a crawl on Redis Cluster. one_server.lua says what each is for.
local call = require("call")
local server = require("server")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local one_server = require("one_server")
local admission = require("admission")
local login = require("login")
local round = require("round")
local outbox = require("outbox")
local shard_status = require("shard_status")
local connection_quota = require("connection_quota")
local page_quota = require("page_quota")
local shard_settings = require("shard_settings")
local hops = require("hops")
local login_barrier = require("login_barrier")
local group_limits = require("group_limits")

local MOST_UNSENT = 20000 -- messages, at which a shard takes on nothing new

local shards = {
  begin = outbox.open,
  is_hub = outbox.is_hub,
  open = shard_settings.open,
  check_limits = shard_settings.check,
  publish_settings = shard_settings.publish,
  has_all_arrived = outbox.has_all_arrived,
  is_all_idle = shard_status.is_all_idle,
  idle_count = outbox.idle_count,
  defer_hop = hops.defer,
  ask_for_page = page_quota.ask,
  pages_counted = page_quota.counted,
  count_page = page_quota.count,
  report_pages = page_quota.report,
  spare_connections = connection_quota.spare,
  take_connection = connection_quota.use,
  give_back_connection = connection_quota.give_back,
  want_connections = connection_quota.settle,
  tell_group = group_limits.note,
  to_group = group_limits.note,
  from_group = group_limits.answer,
  hear_group = group_limits.hear,
  for_group = group_limits.pack,
}

function shards.is_ready()
  return not outbox.shard.is_unset
end

function shards.parts()
  return 1 + (outbox.shard.count or 0)
end

function shards.owns(site)
  return not outbox.is_hub() and outbox.shard_of(site) == outbox.shard.index
end

function shards.send(site, kind, ...)
  if shards.owns(site) then
    return cluster.handlers[kind](...)
  end
  outbox.post(outbox.shard_of(site), kind, ...)
end

function shards.send_to_hub(kind, ...)
  outbox.post(outbox.HUB, kind, ...)
end

function shards.broadcast(kind, ...)
  outbox.post(outbox.OTHERS, kind, ...)
end

-- Repeats the messages whose answers the shard waits for, in case a Redis has gone back in time.
function shards.resend()
  outbox.shard.resent_at, outbox.shard.reported = call.now, nil
  shard_settings.greet_hub()
  page_quota.report()
  connection_quota.report_again()
  hops.offer_again()
  login_barrier.ask_again()
end

function shards.pass_on(job)
  local shard, to = outbox.shard, outbox.shard_of(job.site)
  if outbox.is_hub() then
    if not crawl.state.round.began then
      crawl.note_first_job()
    end
    shard.offered = shard.offered or {}
    shard.offered[to], shard.elsewhere = (shard.offered[to] or 0) + 1, (shard.elsewhere or 0) + 1
  end
  outbox.post(to, "offer", job)
end

function outbox.handlers.offer(job)
  if outbox.sender == outbox.HUB then
    outbox.shard.offers = (outbox.shard.offers or 0) + 1
  end
  if job.source == "round" then
    round.note_fed(job.site)
  end
  admission.admit(job)
end

function outbox.handlers.resume_auto_paused()
  if login.resume_auto_paused() then
    outbox.post(outbox.shard.index, "resume_auto_paused")
  end
end

function shards.pages_admitted()
  return outbox.shard.is_at_max_pages and crawl.limits.max_pages or -1
end

-- The hub has no jobs of its own, so it counts those of all shards and those on their way to one.
function shards.waiting()
  return outbox.is_hub() and shards.held() + (outbox.shard.stored or 0) or crawl.counts.waiting
end

function shards.aside()
  return outbox.is_hub() and (outbox.shard.aside or 0) or one_server.aside()
end

function shards.held()
  return outbox.is_hub() and (outbox.shard.elsewhere or 0) or one_server.held()
end

function shards.is_storing()
  return outbox.shard.is_any_storing or one_server.is_storing()
    or (outbox.is_hub() and not outbox.has_all_arrived())
end

function shards.frontier_cap(cap)
  return outbox.is_hub() and cap or math.ceil(cap / outbox.shard.count)
end

function shards.frontier_room(room)
  return math.max(math.min(room, MOST_UNSENT - outbox.shard.outbox_sizes.shards), 0)
end

function shards.backlog_cap()
  return math.ceil(crawl.limits.max_backlog / (outbox.shard.count or 1))
end

function shards.is_any_low_on_memory()
  return outbox.shard.is_any_low_on_memory
end

function shards.is_congested()
  return outbox.shard.outbox_sizes.shards >= MOST_UNSENT
end

function shards.shared_prefix()
  return keys.shared
end

function shards.own_results() end

function shards.results_room()
  return outbox.shard.is_any_results_full and 0 or outbox.results_room()
end

function shards.append_result(json)
  outbox.append(crawl.limits.results, json, true)
end

function shards.append_reply(key, json)
  outbox.append(key, json)
end

function shards.server_id()
  return server.info("server", "run_id")
end

return shards
