-- Pushes the messages that a relay brings from one shard to a user's list. Its prefix is not a
-- shard's, but one in the slot of that list.
--
-- Returns  an `arrival`
-- Replay   safe: a message whose number is not new is passed over
local call = require("call")
local calls = require("calls")
local args = require("args")
local lists = require("lists")
local hashes = require("hashes")
local server = require("server")
local keys = require("keys")

local HEARD_MS = 7 * 24 * 3600 * 1000

local function run(batch)
  local list, most = batch.list, batch.most
  if not redis.acl_check_cmd("RPUSH", list, "") or server.wrong_kind(list, "list") then
    -- Results wait until the key is removed. Replies are dropped, so that they stop no other job.
    return calls.reply.arrival({ last = most < 0 and -1 or 0,
      warnings = { list .. " is not a list; remove it" } })
  end
  local heard_key = keys.heard .. ":" .. redis.sha1hex(list)
  local heard, has_room = hashes.get(heard_key, batch.from) or "0", true
  while args.remain() and has_room do
    local number, text = args.text(), args.text()
    if tonumber(number) > tonumber(heard) then
      has_room = most < 0 or lists.length(list) < most
      if has_room then
        lists.push(list, text)
        heard = number
      end
    end
  end
  hashes.set(heard_key, batch.from, heard)
  call.expire(heard_key, batch.ttl_ms >= 0 and batch.ttl_ms or HEARD_MS)
  call.expire(list, batch.ttl_ms >= 0 and batch.ttl_ms or nil)
  return calls.reply.arrival({ last = has_room and -1 or tonumber(heard) })
end

return { run = run, is_standalone = true }
