-- Converts layout 1, which Trawl 0.1.0 wrote. No other code knows that layout.
local call = require("call")
local records = require("records")
local lists = require("lists")
local hashes = require("hashes")
local keys = require("keys")
local stages = require("stages")

local LAPSE_SHARE = 0.8 -- of worker-timeout, from a heartbeat to its deadline

local DEFAULT_BACKOFF_MS, DEFAULT_MAX_OUTAGE_MS = 1000, 3600 * 1000

local KEY_NAMES = { doomed = "to-fail", roster = "round-list", owed = "round-pending",
  pulse = "samples", bell = "relay-wake", feeders = "pushes", ["deaths:parse"] = "crashes:parse",
  ["deaths:update"] = "crashes:update" }
local SHARD_FIELDS = { seq = "last_number", collected = "relayed_at", boxed = "outbox_sizes",
  work = "last_required", carried = "last_arrived", told = "reported", mended = "resent_at",
  owes_calm = "must_report_drained", news = "statuses", roll = "idle_check",
  quiet = "confirmed_sum", is_any_tight = "is_any_low_on_memory",
  is_any_clogged = "is_any_results_full", permits = "connections", lending = "loans",
  quota = "page_quota", is_full = "is_at_max_pages" }
local STATUS_FIELDS = { rest = "idle_count", is_tight = "is_low_on_memory",
  is_clogged = "is_results_full" }
local SITE_FIELDS = { hold = "backoff_until", hold_asked = "is_retry_after",
  strain = "backoff_count", beat = "paced_at", held = "awaits_probe", has_lanes = "has_priorities" }
local ORIGIN_FIELDS = { rules = "robots_digest" }
local MESSAGE_KINDS = { news = "status", roll_call = "idle_check",
  present = "idle_confirmed", permits = "connections", verdict = "page_answer",
  full = "pages_full", login_calm = "login_drained", lift_all = "resume_auto_paused" }

local layout_1 = {}

-- `fields` may be nil. Fields that already have their new names are left alone.
local function rename(fields, names)
  for old, new in pairs(fields and names or {}) do
    if fields[old] ~= nil then
      fields[new], fields[old] = fields[old], nil
    end
  end
  return fields
end

local function rename_key(old, new)
  if redis.call("EXISTS", old) == 1 then
    call.write("RENAME", old, new)
  end
end

local function convert_limits(limits)
  limits.group, limits.ip_connections, limits.ip_interval = "trawl", 0, 0
  limits.least_gap = limits.has_paces and 0 or math.max(limits.pace.delay, limits.pace.interval)
  limits.pace.backoff, limits.pace.max_outage = DEFAULT_BACKOFF_MS, DEFAULT_MAX_OUTAGE_MS
  return limits
end

-- `paces` has sites and their paces in turn.
local function convert_paces(paces)
  for i = 2, #paces, 2 do
    paces[i] = string.format('%s,"backoff":%d,"max_outage":%d}', string.sub(paces[i], 1, -2),
      DEFAULT_BACKOFF_MS, DEFAULT_MAX_OUTAGE_MS)
  end
  return paces
end

local function convert_message(text)
  local kind, first, document, limits, paces = cmsgpack.unpack(text)
  local arguments = kind == "news" and cmsgpack.pack(rename(first, STATUS_FIELDS))
    or kind == "settings"
      and cmsgpack.pack(first, document, convert_limits(limits), convert_paces(paces))
    or string.sub(text, #cmsgpack.pack(kind) + 1)
  return cmsgpack.pack(MESSAGE_KINDS[kind] or kind) .. arguments
end

-- `convert` returns nil for an entry that is to be dropped.
local function convert_list(key, convert)
  for _, text in ipairs(lists.pop(key, lists.length(key))) do
    lists.push_all(key, { (convert(text)) })
  end
end

local function convert_outbox(shard)
  convert_list(keys.outbox .. "shards", function(packed)
    local number, to, text = cmsgpack.unpack(packed)
    return cmsgpack.unpack(text) ~= "crowded" and cmsgpack.pack(number, to, convert_message(text))
      or nil
  end)
  shard.outbox_sizes.shards, shard.is_crowded = lists.length(keys.outbox .. "shards"), nil
end

-- Layout 1 had whole jobs in the stages' lists and ledgers. This stores one under a name of its
-- own, still in the version that it has, and returns its stage entry and its bytes.
local function convert_job(name, lease_id, json)
  local job_name = name .. ":" .. lease_id
  local capture, capture_bytes = string.match(json, '"capture":("[^"]+"),"capture_bytes":(%d+)')
  local _, url_end = string.find(json, '"url":"')
  local bytes = #json + (capture_bytes or 0)
  call.write("SET", keys.job .. job_name, json)
  return string.format('{"v":2,"seq":%s,"bytes":%d,"job":"%s"%s,"url":%s}', lease_id, bytes,
    job_name, capture and ',"capture":' .. capture or "",
    url_end and string.match(json, '^".-[^\\]"', url_end) or '""'), bytes
end

-- Returns the bytes that the stage's jobs count for in the backlog.
local function convert_stage(name)
  local flat, entries, backlog = hashes.all(keys.ledger .. name), {}, 0
  for i = 1, #flat, 2 do
    local entry, bytes = convert_job(name, flat[i], flat[i + 1])
    entries[flat[i + 1]], backlog = entry, backlog + bytes
    hashes.set(keys.ledger .. name, flat[i], entry)
  end
  convert_list(keys[name], function(json) return entries[json] or json end)
  return backlog
end

local function convert_hops()
  local flat = hashes.all(keys.hops)
  for i = 1, #flat, 2 do
    local hop, at, lease_id, json = cmsgpack.unpack(flat[i + 1])
    hashes.set(keys.hops, flat[i],
      cmsgpack.pack(hop, at, lease_id, (convert_job("update", lease_id, json))))
  end
end

local function convert_seen(state)
  local newest = state.generations[1]
  for _, generations in ipairs({ state.generations, state.forgotten }) do
    for _, generation in ipairs(generations) do
      if generation ~= newest then
        call.write("UNLINK", keys.variants .. generation.id)
      end
    end
  end
  local variants = newest
    and { new = newest.id, size = redis.call("HLEN", keys.variants .. newest.id) }
  records.put(keys.seen_state,
    { generations = state.generations, forgotten = state.forgotten, variants = variants })
end

-- Moves what only some calls need out of the state.
local function split_state(state)
  for name, reason in pairs(state.halted) do
    hashes.set(keys.auto_paused, name, reason)
  end
  for name in pairs(state.stricken) do
    hashes.set(keys.refetch, name, "")
  end
  convert_seen(state)
  records.put(keys.limits, convert_limits(state.limits))
  if state.totals then
    records.put(keys.meter, state.totals)
  end
  for _, moved in ipairs({ "layout", "halted", "stricken", "generations", "forgotten", "limits",
    "totals", "shard", "missing", "sampled", "roots" }) do
    state[moved] = nil
  end
end

local function convert_shard(shard, limits)
  rename(shard, SHARD_FIELDS)
  rename(shard.reported, STATUS_FIELDS)
  for _, status in pairs(shard.statuses or {}) do
    rename(status, STATUS_FIELDS)
  end
  rename(shard.idle_check, { present = "confirmed", absent = "unconfirmed" })
  rename(shard.loans, { line = "waiting", books = "accounts" })
  rename(shard.login, { calm = "drained", restless = "undrained" })
  convert_outbox(shard)
  convert_hops()
  -- A shard had only its share of this cap.
  limits.max_backlog = limits.max_backlog * (shard.index > 0 and shard.count or 1)
  records.put(keys.shard, shard)
end

-- Counts the jobs of paused sites, and those that wait for their not_before.
local function count_aside()
  local count = 0
  for _, name in ipairs(redis.call("SMEMBERS", keys.paused)) do
    count = count + (records.peek(keys.site .. name) or { queued = 0 }).queued
  end
  for _, member in ipairs(redis.call("ZRANGE", keys.later, 0, -1)) do
    local _, _, text, _, at_front = cmsgpack.unpack(member)
    count = count + ((at_front or string.find(text, "^[pP]")) and 0 or 1)
  end
  return count > 0 and count or nil
end

local function convert_site(s)
  if s.paused and s.queued > 0 then
    s.aside, s.aside_in = s.queued, 1
  end
  return rename(s, SITE_FIELDS)
end

-- Returns when each registered process last sent a heartbeat, by its name.
function layout_1.heartbeats(state)
  local heard = {}
  for _, packed in ipairs(redis.call("HVALS", keys.workers)) do
    local worker = cmsgpack.unpack(packed)
    local at = worker.deadline - state.limits.worker_timeout * LAPSE_SHARE
    heard[worker.process] = math.max(at, heard[worker.process] or 0)
  end
  return heard
end

-- Converts the state, and the keys of which a crawl has a fixed number. The state moves out of
-- keys.layout, so that an old script which still gets through cannot overwrite it.
function layout_1.convert_state(state)
  local private = keys.prefix .. "_"
  rename(state, { starved = "blocked_fetchers" })
  rename(state.round, { owed = "pending" })
  if state.shard then
    convert_shard(state.shard, state.limits)
  end
  split_state(state)
  state.aside, state.lacks_links = count_aside(), state.round.began and true
  state.has_dropped_dead = redis.call("HEXISTS", keys.tallies, "dropped:dead") == 1 or nil
  state.backlog = 0
  for name in pairs(stages) do
    state.backlog = state.backlog + convert_stage(name)
  end
  local paces = convert_paces(hashes.all(keys.paces))
  for i = 1, #paces, 2 do
    hashes.set(keys.paces, paces[i], paces[i + 1])
  end
  for old, new in pairs(KEY_NAMES) do
    rename_key(private .. old, private .. new)
  end
  records.put(keys.state, state)
end

-- Converts a key of which a crawl has any number, and leaves any other alone. It is safe to repeat.
function layout_1.convert_key(key)
  local kind, name = string.match(key, "^(%l+):(.*)", #keys.prefix + 2)
  local text = (kind == "site" or kind == "origin" or kind == "hopped") and redis.call("GET", key)
  if text and kind ~= "hopped" then
    local old = cmsgpack.unpack(text)
    call.write("SET", key, cmsgpack.pack(kind == "site" and convert_site(old)
      or rename(old, ORIGIN_FIELDS)), "XX", "KEEPTTL")
  elseif text and string.find(text, "^%l") then
    call.write("SET", key, cmsgpack.pack(text), "XX", "KEEPTTL")
  elseif kind == "lanes" then
    rename_key(key, keys.priorities .. name)
  end
end

return layout_1
