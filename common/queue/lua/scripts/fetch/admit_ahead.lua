-- Admits some entries that `skim` showed, ahead of those before them. Each leaves a mark in its
-- place, so the others keep their positions. They are few, and were in Redis already, so the
-- frontier's cap does not hold them back.
--
-- Args     then steps `ahead`
-- Returns  1; or 0 if the settings have changed or the results list is full, and none was taken
-- Replay   safe: an entry that is no longer in its place is passed over
local call = require("call")
local args = require("args")
local keys = require("keys")
local crawl = require("crawl")
local list_reader = require("list_reader")
local share = require("share")
local pushed = require("pushed")
local user_lists = require("user_lists")

local steps = {}

function steps.ahead(step, results_room)
  local index, name, job = step.position - list_reader.position(), pushed.read()
  if pushed.answers >= results_room then
    return
  elseif index >= 0 and redis.call("LINDEX", keys.fetch, index) == step.text then
    call.write("LSET", keys.fetch, index, list_reader.TAKEN)
    pushed.take(name, job, step.position)
  end
end

local function run(skimmed)
  local results_room = crawl.exists and user_lists.results_room()
  if not crawl.exists or skimmed.version ~= crawl.state.version or results_room <= 0 then
    return 0
  end
  args.dispatch(steps, results_room)
  share.publish()
  return 1
end

return { run = run }
