-- How a shard has something done in another slot. A script posts a message to its own shard's
-- outbox, atomically with its other writes. A relay reads it (outbox_read.lua) and delivers it
-- (message_apply.lua or list_append.lua). Messages are numbered, so each takes effect once, in the
-- order in which its shard posted them.
--
-- There are two outboxes: "shards", and "lists" for users' lists, which may be full.
--
-- A stored format: a shard's state is packed by these names, and by those that the other modules of
-- this folder list.
--
--   index, count         this shard's number, 0 for the hub, and how many there are beside the hub
--   last_number          of the newest message. It follows the clock, so a rollback reuses none.
--   outbox_sizes         for each outbox, how many messages it holds
--   last_required        for each outbox, the last message that must arrive before the crawl ends
--   last_arrived         for each outbox, the last message that is known to have arrived
--   relayed_at           when a relay last came or was woken
--   reported             the status that the hub last got from this shard; see shard_status.lua
--   must_report_drained  the hub waits to hear that no request is in flight; see login_barrier.lua
local call = require("call")
local records = require("records")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local one_server = require("one_server")
local site = require("site")

local NO_RELAY_MS = 1000
local MOST_UNREPORTED = 500
local MOST_UNSENT_RESULTS = 1000

local outbox = {
  HUB = 0,
  OTHERS = -1,
  RESEND_MS = 30000,
  shard = nil, -- the state; nil on one server
  sender = nil, -- of the message that is being acted on
  handlers = {}, -- by kind, those that only a cluster has, or that replace cluster.handlers there
}
local is_unannounced, has_relay

call.on_begin(function()
  outbox.shard, is_unannounced, has_relay = nil, nil, nil
end)

function outbox.open()
  outbox.shard = records.get(keys.shard) or { index = 0, last_number = 0, relayed_at = 0,
    edition = 0, outbox_sizes = { shards = 0, lists = 0 },
    last_required = { shards = 0, lists = 0 }, last_arrived = { shards = 0, lists = 0 } }
end

function outbox.is_hub()
  return outbox.shard.index == outbox.HUB
end

-- A stored format. It must agree with url_host_shard() in C.
function outbox.shard_of(name)
  return 1 + tonumber(string.sub(redis.sha1hex(name), 1, 8), 16) % outbox.shard.count
end

local function put(box, ...)
  local shard = outbox.shard
  shard.last_number = math.max(shard.last_number + 1, math.floor(call.now * 1000))
  lists.push(keys.outbox .. box, cmsgpack.pack(shard.last_number, ...))
  is_unannounced = is_unannounced or shard.outbox_sizes[box] == 0
  shard.outbox_sizes[box] = shard.outbox_sizes[box] + 1
  return shard.last_number
end

-- Posts a message that does not keep the crawl from being finished. OTHERS leaves out the hub.
function outbox.tell(to, kind, ...)
  return put("shards", to, cmsgpack.pack(kind, ...))
end

function outbox.post(to, kind, ...)
  outbox.shard.last_required.shards = outbox.tell(to, kind, ...)
end

function outbox.append(list, text, is_result)
  outbox.shard.last_required.lists = put("lists", list, text, is_result)
end

-- How many more results the outbox has room for. Results stay there while their list is full.
function outbox.results_room()
  return math.min(crawl.limits.max_results, MOST_UNSENT_RESULTS) - outbox.shard.outbox_sizes.lists
end

function outbox.has_all_arrived()
  local arrived, required = outbox.shard.last_arrived, outbox.shard.last_required
  return arrived.shards >= required.shards and arrived.lists >= required.lists
end

-- Returns false if the shard has work that is not set aside. Otherwise returns a counter that grows
-- with every job, so two equal readings prove that it stayed idle.
function outbox.idle_count()
  local required = outbox.shard.last_required
  site.reschedule()
  return crawl.is_settled() and outbox.has_all_arrived()
    and crawl.counts.done + math.max(required.shards, required.lists)
end

function outbox.note_relay()
  outbox.shard.relayed_at, has_relay = call.now, true
end

local function send_status(shard)
  local old = shard.reported
  local new = { idle_count = outbox.idle_count(), waiting = one_server.held(),
    stored = crawl.state.stored, aside = crawl.state.aside, is_storing = one_server.is_storing(),
    is_low_on_memory = crawl.is_low_on_memory(), is_results_full = outbox.results_room() <= 0,
    offers = shard.offers }
  local leeway = math.min(crawl.limits.max_frontier / shard.count / 16, MOST_UNREPORTED)
  if not old or new.idle_count ~= old.idle_count or new.offers ~= old.offers
    or new.aside ~= old.aside or new.is_storing ~= old.is_storing
    or new.is_low_on_memory ~= old.is_low_on_memory or new.is_results_full ~= old.is_results_full
    or math.abs(new.waiting - old.waiting) > math.max(leeway, old.waiting / 64) then
    shard.reported = new
    outbox.tell(outbox.HUB, "status", new)
  end
end

-- A relay goes on until the outboxes are empty. If they stay filled, it has died, and another is
-- woken.
local function wake_relay(shard)
  local has_messages = shard.outbox_sizes.shards + shard.outbox_sizes.lists > 0
  local patience = has_messages and NO_RELAY_MS or outbox.RESEND_MS
  if (is_unannounced and not has_relay) or math.abs(call.now - shard.relayed_at) > patience then
    shard.relayed_at = call.now
    if lists.length(keys.relay_wake) == 0 then
      lists.push(keys.relay_wake, "1")
    end
  end
end

call.on_commit(function()
  local shard = crawl.exists and outbox.shard
  if not shard then
    return
  end
  if shard.must_report_drained and crawl.state.in_flight == 0 then
    shard.must_report_drained = nil
    outbox.post(outbox.HUB, "login_drained")
  end
  if not outbox.is_hub() then
    send_status(shard)
  end
  wake_relay(shard)
  records.put(keys.shard, shard)
end)

return outbox
