-- The settings on a cluster. The hub keeps the original, and each shard a copy.
--
--   shard.edition    the hub's version of the settings that this shard has
--   shard.is_unset   the shard has not heard from the hub yet, and so leases nothing
--   shard.resent_at  when it last repeated its questions
local call = require("call")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local settings = require("settings")
local outbox = require("outbox")
local shard_status = require("shard_status")
local connection_quota = require("connection_quota")
local page_quota = require("page_quota")

local shard_settings, handlers = {}, outbox.handlers

local function send(to)
  outbox.tell(to, "settings", outbox.shard.edition, settings.document(), crawl.limits,
    hashes.all(keys.paces))
end

function shard_settings.greet_hub()
  outbox.tell(outbox.HUB, "hello", outbox.shard.edition, crawl.state.round.number)
end

-- The first daemon fixes the number of shards.
function shard_settings.open(opening)
  local shard = outbox.shard
  if opening.has_shard and not shard.count then
    shard.index = opening.shard
    shard.count = outbox.is_hub() and crawl.limits.shards or opening.shards
    if not outbox.is_hub() then
      shard.is_unset, shard.resent_at = true, call.now
      shard_settings.greet_hub()
    end
  end
  return shard.count
end

function shard_settings.check(limits)
  if outbox.shard.count and limits.shards ~= outbox.shard.count then
    return "founded"
  elseif limits.politeness_key ~= crawl.limits.politeness_key and crawl.state.round.began then
    return "placed"
  end
end

function shard_settings.publish()
  outbox.shard.edition = crawl.state.version
  send(outbox.OTHERS)
  shard_status.count_waiting()
  connection_quota.lend()
end

function handlers.settings(edition, document, limits, paces)
  settings.apply(document, limits, paces)
  outbox.shard.edition, outbox.shard.is_at_max_pages = edition, nil
  page_quota.report()
  connection_quota.cover_requests()
end

function handlers.hello(edition, round)
  if edition ~= outbox.shard.edition then
    send(outbox.sender)
  end
  if round ~= crawl.state.round.number then
    outbox.tell(outbox.sender, "round_number", crawl.state.round.number)
  end
  outbox.tell(outbox.sender, "welcome")
end

function handlers.welcome()
  if outbox.shard.is_unset then
    crawl.wake()
  end
  outbox.shard.is_unset = nil
end

return shard_settings
