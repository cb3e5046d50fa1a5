-- Runs one call. Its first key is the prefix of all others, and its first argument names a script.
-- On Redis Cluster it has a second key.
--
-- A script is a table. `run` gets the script's own arguments, and returns the reply, or a function
-- that makes the reply once the writes are done. With `is_standalone` it works on no crawl, and
-- with `is_read_only` whatever it changes in memory is dropped.
local args = require("args")
local call = require("call")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local one_server = require("one_server")
local shards = require("shards")
local exchange = require("exchange")

local function run(key_names, words)
  local name, is_cluster = words[1], key_names[2] ~= nil
  local script = scripts[name]
  keys.use(key_names[1], is_cluster)
  call.begin(keys.unfinished)
  args.begin(words, 1)
  if not script.is_standalone then
    crawl.open()
    cluster.use(is_cluster and shards or one_server)
    exchange.watch()
  end
  local reply = script.run(args.read(name))
  if not script.is_read_only then
    call.commit()
  end
  return type(reply) == "function" and reply() or reply
end

return function(key_names, words)
  local ok, reply = pcall(run, key_names, words)
  if ok or type(reply) == "table" then
    return reply
  end
  return redis.error_reply(reply)
end
