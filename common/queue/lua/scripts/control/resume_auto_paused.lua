-- Ends some of the pauses that the crawl has made by itself.
--
-- Returns  1 if it must be called again, or else 0
-- Replay   safe
local cluster = require("cluster")
local login = require("login")

local function run()
  if login.resume_auto_paused() then
    return 1
  end
  cluster.broadcast("resume_auto_paused")
  return 0
end

return { run = run }
