-- Puts imported cookies into the crawl's jar.
--
-- Args     steps `cookie`
-- Replay   safe
local args = require("args")
local jar = require("jar")

local function run()
  args.dispatch({ cookie = jar.put }, true)
  return 0
end

return { run = run }
