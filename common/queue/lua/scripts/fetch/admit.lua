-- Takes the entries that `peek` showed off their list, and admits them. Until then they stay where
-- they are, so the reader may die at any time.
--
-- Args     then a step for each entry
-- Returns  how many were taken, which is fewer if the frontier or the results list fills; or -1 if
--          the list or the settings have changed
-- Replay   safe: the second call returns -1
local call = require("call")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local capacity = require("capacity")
local cluster = require("cluster")
local worker = require("worker")
local list_reader = require("list_reader")
local entry = require("entry")
local inbox_cancels = require("inbox_cancels")
local share = require("share")
local pushed = require("pushed")
local user_lists = require("user_lists")

-- `storable_room` is how many more jobs fit that can go to the store.
local function has_room(job, storable_room)
  return capacity.frontier_room() > 0
    or (storable_room > 0 and job.not_before <= call.now and entry.may_be_stored(job.entry))
end

-- Returns how many of the entries it has taken. A retried job only moves within Redis.
local function take(key, entries)
  local is_inbox, results_room = key == keys.fetch, user_lists.results_room()
  local room, storable_room = capacity.frontier_room()
  for taken = 0, #entries - 1 do
    local name, job = pushed.read()
    if is_inbox and pushed.answers >= results_room then
      return taken
    elseif is_inbox and name == "valid" and 2 * taken >= room
      and not has_room(job, storable_room - taken) then
      crawl.state.inbox_needs_room = storable_room > taken or nil
      return taken
    elseif name == "keep" then -- A dead job that is not retried goes round to the end of its list.
      lists.push(keys.dead, entries[taken + 1])
    end
    pushed.take(name, job, is_inbox and list_reader.position() + taken)
  end
  crawl.state.inbox_needs_room = not is_inbox and crawl.state.inbox_needs_room or nil
  return #entries
end

local function run(peeked)
  if not crawl.exists then
    call.refuse(worker.RETIRED)
  end
  local state, key = crawl.state, list_reader.key_of(peeked.source)
  user_lists.check(key)
  local entries = lists.peek(key, peeked.count)
  if peeked.version ~= state.version or peeked.position ~= list_reader.position()
    or peeked.digest ~= list_reader.digest(entries) then
    return -1
  end
  local taken = take(key, entries)
  lists.drop(key, taken)
  state.taken = (state.taken or 0) + (key == keys.fetch and taken or 0)
  inbox_cancels.forget_past()
  if key == keys.dead and state.round.number > 1 then
    cluster.send_to_hub("round_reopened")
  end
  share.publish()
  crawl.recount()
  return taken
end

return { run = run }
