-- Reads a jar's cookies for a host, which also keeps them from expiring.
--
-- Returns  lines of a cookies.txt
-- Replay   safe
local jar = require("jar")

local function run(wanted)
  return jar.lines(wanted.host, wanted.jar)
end

return { run = run }
