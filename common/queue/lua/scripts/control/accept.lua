-- Has a site's answers taken as data for the rest of the round, even if they look like a wall.
--
-- Replay   safe
local cluster = require("cluster")
local site = require("site")
local suspicion = require("suspicion")

function cluster.handlers.accept(name)
  suspicion.accept(site.get(name))
end

local function run(order)
  cluster.send(order.site, "accept", order.site)
  return 0
end

return { run = run }
