-- Starts a round.
--
-- Returns  1, or 0 if the round before it has jobs that are not set aside
-- Replay   safe until that round ends: the second call returns 0
local call = require("call")
local keys = require("keys")
local round = require("round")
local walks = require("walks")

local function run(order)
  local list = order.list
  if not round.may_start() then
    call.write_many("UNLINK", nil, { list })
    return 0
  elseif list and redis.call("EXISTS", list) == 0 then
    call.refuse("REFUSED the round's list has expired in Redis; give it again")
  elseif list then
    call.write("RENAME", list, keys.round_list)
    call.write("PERSIST", keys.round_list)
  end
  -- The round can fetch in full what a walk was about to.
  local is_in_full = order.is_whole and walks.remove("pages", walks.REREAD)
  round.start(is_in_full and '{"in_full":true}' or order.filter, list ~= nil)
  return 1
end

return { run = run }
