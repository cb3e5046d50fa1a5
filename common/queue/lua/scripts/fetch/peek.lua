-- Shows the first entries of the inbox or the dead list, for `admit` to take.
local call = require("call")
local calls = require("calls")
local crawl = require("crawl")
local capacity = require("capacity")
local worker = require("worker")
local list_reader = require("list_reader")
local user_lists = require("user_lists")

local function run(wanted)
  if not crawl.exists then
    call.refuse(worker.RETIRED)
  end
  local state, key = crawl.state, list_reader.key_of(wanted.source)
  user_lists.check(key)
  local room = wanted.source == "push" and capacity.inbox_room() or wanted.most
  local entries = list_reader.peek(key, math.min(wanted.most, room))
  return calls.reply.peek({
    version = state.version,
    position = list_reader.position(),
    digest = list_reader.digest(entries),
    entries = entries,
    length = redis.call("LLEN", key),
  })
end

return { run = run, is_read_only = true }
