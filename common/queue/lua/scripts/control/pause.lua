-- Pauses or resumes the crawl, or one site. Requests in flight go on.
--
-- Replay   safe
local call = require("call")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local login = require("login")

local function run(order)
  if crawl.state.lacks_secrets and not order.is_paused and not order.site then
    crawl.state.lacks_secrets = nil
    call.write("DEL", keys.lost_secrets)
  end
  login.pause(order.is_paused, order.site)
  cluster.broadcast("pause", order.is_paused, order.site)
  return 0
end

return { run = run }
