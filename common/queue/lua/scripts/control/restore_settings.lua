-- Begins to rebuild a crawl that Redis has lost, for a command that has the store at hand.
--
-- Args     a step `restore`
-- Replay   safe
local args = require("args")
local restore = require("restore")

local function run()
  args.dispatch({ restore = restore.apply })
  return 0
end

return { run = run }
