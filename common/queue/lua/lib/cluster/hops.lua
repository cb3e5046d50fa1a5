-- Redirects on a cluster. Another shard may decide whether a hop is admitted, and the page that
-- redirects waits in keys.hops for the answer.
local call = require("call")
local records = require("records")
local hashes = require("hashes")
local keys = require("keys")
local cluster = require("cluster")
local admission = require("admission")
local redirects = require("redirects")
local outbox = require("outbox")

local REMEMBERED_MS = 7 * 24 * 3600 * 1000

local hops, handlers = {}, outbox.handlers

function handlers.hopped(id, is_continued)
  local packed = hashes.get(keys.hops, id)
  if packed then
    local _, _, lease_id, entry = cmsgpack.unpack(packed)
    hashes.set(keys.hops, id, false)
    redirects.hand_on(lease_id, entry, is_continued)
  end
end

local function answer(page, is_continued)
  if page.shard == outbox.shard.index then
    handlers.hopped(page.id, is_continued)
  else
    outbox.post(page.shard, "hopped", page.id, is_continued)
  end
end

local function decision_key(page)
  return keys.hopped .. page.shard .. " " .. page.id
end

-- A hop may be offered twice. If the seen set would not catch that, the first decision is stored
-- and repeated.
function handlers.hop(hop)
  if not cluster.owns(hop.site) then
    return outbox.post(outbox.shard_of(hop.site), "hop", hop)
  end
  local decision = not hop.once and records.get(decision_key(hop.page))
  if not decision then
    if not hop.once then
      records.put(decision_key(hop.page), "awaited", REMEMBERED_MS)
    end
    admission.admit(hop)
  elseif decision ~= "awaited" then
    answer(hop.page, decision == "admitted")
  end
end

function admission.on_decided.hop(hop, refusal)
  if hop.page then
    if not hop.once then
      records.put(decision_key(hop.page), refusal or "admitted", REMEMBERED_MS)
    end
    answer(hop.page, not refusal)
  end
end

function hops.defer(hop, lease_id, entry)
  local id = string.format("%.3f %s", call.now, lease_id)
  hop.page = { shard = outbox.shard.index, id = id }
  hashes.set(keys.hops, id, cmsgpack.pack(hop, call.now, lease_id, entry))
  handlers.hop(hop)
  return true
end

-- Offers again the hops that have had no answer, since a Redis without a replica may have lost
-- them.
function hops.offer_again()
  local flat = outbox.has_all_arrived() and hashes.all(keys.hops) or {}
  for i = 2, #flat, 2 do
    local hop, at = cmsgpack.unpack(flat[i])
    if call.now > at + outbox.RESEND_MS then
      handlers.hop(hop)
    end
  end
end

return hops
