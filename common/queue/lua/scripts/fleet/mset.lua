-- Does what MSET does, for a client whose MSET was refused because Redis is at maxmemory.
--
-- Args     keys and values in turn
-- Replay   safe
local call = require("call")
local args = require("args")

local function run()
  call.write_many("MSET", nil, args.rest())
  return 0
end

return { run = run, is_standalone = true }
