-- Begins a connection's use of a crawl, or of one shard of it.
--
-- Replay   safe
local calls = require("calls")
local server = require("server")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")

local function run(opening)
  if opening.limits and not crawl.exists then
    crawl.create(cjson.decode(opening.limits))
    crawl.state.run = server.info("server", "run_id")
  end
  return calls.reply.open({
    keys = { keys.fetch, keys.parse, keys.update, keys.again, keys.wake, keys.capture, keys.job,
      keys.robots, keys.events, keys.due, keys.later, keys.seeded, keys.round_pending,
      keys.round_list, keys.roots, keys.relay_wake, keys.folder, keys.store_wake, keys.render,
      keys.hurry },
    shards = cluster.open(opening),
  })
end

return { run = run }
