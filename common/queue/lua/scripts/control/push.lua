-- Pushes a part of a list of jobs to the inbox. The crawl is not finished while more are to come.
--
-- Returns  1, or 0 if Redis is near maxmemory with jobs still in the inbox, and nothing was pushed
-- Replay   not safe: the jobs are pushed again
local call = require("call")
local args = require("args")
local keys = require("keys")
local crawl = require("crawl")
local user_lists = require("user_lists")

local PATIENCE_MS = 15000

local function run(part)
  user_lists.check(keys.fetch)
  crawl.read_maxmemory()
  local is_full = crawl.is_low_on_memory() and redis.call("LLEN", keys.fetch) > 0
  if not is_full then
    call.write_many("RPUSH", keys.fetch, args.rest())
  end
  if part.has_more or is_full then
    call.write("ZADD", keys.pushes, call.now + PATIENCE_MS, part.id)
    call.expire(keys.pushes, PATIENCE_MS)
  else
    call.write("ZREM", keys.pushes, part.id)
  end
  return is_full and 0 or 1
end

return { run = run }
