-- Confirms a fetcher's turn on a shard with the limits of its politeness group. Its prefix is not a
-- shard's, but the group's.
--
-- Keeps    no limit of the group is exceeded by the leases that it confirms
-- Replay   not safe: slots are taken again, and come back only when the worker is gone
local calls = require("calls")
local cluster = require("cluster")
local shards = require("shards")
local group_limits = require("group_limits")

local function run(turn)
  cluster.use(shards)
  local verdicts, for_shard = group_limits.apply(turn.packed)
  return calls.reply.group_turn({ verdicts = verdicts, for_shard = for_shard })
end

return { run = run, is_standalone = true }
