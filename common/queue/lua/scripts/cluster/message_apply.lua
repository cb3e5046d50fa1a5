-- Acts on the messages that a relay brings from one shard.
--
-- Returns  an `arrival`, whose `last` is 0 if this shard cannot take them yet
-- Replay   safe: a message whose number is not new is passed over
local calls = require("calls")
local args = require("args")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local user_lists = require("user_lists")
local login = require("login")
local outbox = require("outbox")

local function act(kind, ...)
  (outbox.handlers[kind] or cluster.handlers[kind])(...)
end

local function run(batch)
  if not crawl.exists or user_lists.problem() then
    return calls.reply.arrival({ last = 0 })
  end
  local heard = hashes.get(keys.heard, batch.from) or "0"
  outbox.sender = tonumber(batch.from)
  while args.remain() do
    local number, text = args.text(), args.text()
    if tonumber(number) > tonumber(heard) then
      act(cmsgpack.unpack(text))
      heard = number
    end
  end
  hashes.set(keys.heard, batch.from, heard)
  return calls.reply.arrival({ last = -1, warnings = login.notices })
end

return { run = run }
