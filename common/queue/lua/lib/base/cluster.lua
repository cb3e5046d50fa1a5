-- All that the other modules know of how a crawl is spread over Redis.
--
-- one_server.lua has this module's other functions, and says what each is for. shards.lua has the
-- same for Redis Cluster. Nothing outside lib/cluster/ and scripts/cluster/ knows which is in use.
local cluster = {
  -- By kind, what acts on a message. A stored format: the kinds and arguments of messages, which
  -- wait in outboxes over an upgrade.
  handlers = {},
}

function cluster.use(implementation)
  if cluster.begin ~= implementation.begin then
    for name, own in pairs(implementation) do
      cluster[name] = own
    end
  end
  cluster.begin()
end

return cluster
