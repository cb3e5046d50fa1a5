-- Takes a request that a page makes in a renderer, on the shard of that request's site.
--
-- Returns  1
-- Keeps    the counts balance
-- Replay   unsafe: it would queue the job again. A renderer that loses its connection does not.
local call = require("call")
local crawl = require("crawl")
local resources = require("resources")

local function run(asked)
  if not crawl.exists then
    call.refuse("TRYAGAIN this shard has not been made yet")
  end
  resources.ask(asked)
  return 1
end

return { run = run }
