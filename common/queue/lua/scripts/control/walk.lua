-- Has the updaters fetch again the stored pages that a filter takes.
--
-- Replay   not safe: the walk begins again
local call = require("call")
local keys = require("keys")
local walks = require("walks")

local OF_FIELDS = { field = true, empty = true, unreadable = true, keyless = true }

local function forget_fields()
  for _, name in ipairs(redis.call("HKEYS", keys.tallies)) do
    if OF_FIELDS[string.match(name, "^%a*")] then
      call.write("HDEL", keys.tallies, name)
    end
  end
end

local function run(order)
  if string.find(order.filter, '"stale"', 1, true) then
    forget_fields()
  end
  walks.add("pages", order.filter)
  walks.await_pipeline()
  return 0
end

return { run = run }
