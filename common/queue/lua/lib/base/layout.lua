-- The version of the layout that a crawl's keys are in.
--
-- Every release looks for it in keys.layout, packed as { layout = VERSION }, and refuses a version
-- that it does not know. While a migration is under way, that table also has its progress.
local call = require("call")
local records = require("records")
local keys = require("keys")

local layout = { VERSION = 2 }

-- Returns nil if the crawl does not exist.
function layout.read()
  return records.get(keys.layout)
end

-- `migration` is nil once all keys are in the present layout.
function layout.write(migration)
  records.put(keys.layout, { layout = layout.VERSION, migration = migration })
end

-- Refuses the call unless the layout is the present one. The client answers OUTDATED by running
-- migrate.lua on that prefix, and then calls again.
function layout.check()
  local found = layout.read()
  if found and found.layout > layout.VERSION then
    call.refuse("REFUSED this crawl was written by a newer Trawl; upgrade this one")
  elseif found and (found.layout < layout.VERSION or found.migration) then
    call.refuse("OUTDATED " .. keys.prefix)
  end
end

return layout
