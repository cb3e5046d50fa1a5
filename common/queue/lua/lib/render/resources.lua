-- The requests that a page makes in a renderer. Each is a job with a caller, which goes before its
-- site's others, past the seen set and every cap. It counts as a job only while it is under way,
-- and leaves no row.
--
-- A script or a style sheet has a `key`, and is fetched once for the fleet: its answer is kept for
-- an hour of the round, and those who ask while it is on its way wait for it together. A POST has a
-- key of its page's own, so that rendering the page again does not send it again.
--
-- A stored format: keys.resource_sizes has the packed name and size of each kept answer, the oldest
-- first, and the state's `resource_bytes` is their sum.
local call = require("call")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local capacity = require("capacity")
local site = require("site")
local frontier = require("frontier")
local user_lists = require("user_lists")

local KEPT_MS = 3600 * 1000
local AWAITED_MS = 60 * 1000 -- after this, a job that may have been lost is made again

local resources = {}

local function name_of(key)
  return keys.resource .. crawl.state.round.number .. ":" .. key
end

-- `asked` are the arguments of the script `resource`.
function resources.ask(asked)
  if asked.key then
    local kept, waiting = redis.call("GET", name_of(asked.key)), keys.resource_callers .. asked.key
    if kept then
      return user_lists.reply(asked.reply_to, kept)
    end
    local is_on_its_way = lists.length(waiting) > 0
    lists.push(waiting, asked.reply_to)
    if is_on_its_way then
      return
    end
    call.expire(waiting, AWAITED_MS)
  end
  frontier.push(asked.site, asked.entry, frontier.RESOURCE_PRIORITY)
  site.get(asked.site).retry_at = nil
  crawl.admit_again()
end

local function keep(name, json)
  local state, sizes = crawl.state, keys.resource_sizes
  local bytes = (lists.first(sizes) and state.resource_bytes or 0) + #json
  while bytes > capacity.backlog_cap() and lists.first(sizes) do
    local oldest, size = cmsgpack.unpack(lists.pop(sizes, 1)[1])
    call.write("UNLINK", oldest)
    bytes = bytes - size
  end
  call.write("SET", name, json, "PX", KEPT_MS)
  lists.push(sizes, cmsgpack.pack(name, #json))
  call.expire(sizes, KEPT_MS)
  state.resource_bytes = bytes
end

-- `step` is an updater's step `answered`, whose job has just been counted as done.
function resources.answer(step)
  crawl.move("done", nil)
  crawl.state.repeats = crawl.state.repeats - 1
  crawl.tally("resources:requests", 1)
  user_lists.reply(step.reply_to, step.json)
  if not step.key then
    return
  end
  local waiting = keys.resource_callers .. step.key
  for _, reply_to in ipairs(lists.pop(waiting, lists.length(waiting))) do
    user_lists.reply(reply_to ~= step.reply_to and reply_to, step.json)
  end
  if step.may_be_reused and #step.json <= capacity.backlog_cap() then
    keep(name_of(step.key), step.json)
  end
end

return resources
