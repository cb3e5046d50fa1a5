-- The sites that wait for an address. Each gets one lease in its turn. The line has a place in the
-- schedule instead of its sites, so its length costs nothing.
local call = require("call")
local lists = require("lists")
local sorted = require("sorted")
local keys = require("keys")
local site = require("site")

local LONGEST_WAIT_MS = 1000 -- so that a change of the settings is soon felt

local address_line = {}

-- `name` is that of the address's limit.
function address_line.set_due(name, at)
  sorted.set(keys.lines, name, math.min(at, call.now + LONGEST_WAIT_MS))
end

function address_line.join(name, s, retry_at)
  if s.line ~= name then
    s.line = name
    lists.push(keys.line .. name, s.name)
  end
  address_line.set_due(name, retry_at)
  site.note_advance()
end

-- Returns the site whose turn it is. If there is none, the line ends.
function address_line.first(name)
  local first = lists.first(keys.line .. name)
  if not first then
    sorted.set(keys.lines, name, false)
  end
  return first and site.get(first)
end

-- Takes the first site out of the line.
function address_line.advance(name, s)
  lists.drop(keys.line .. name, 1)
  s.line = s.line ~= name and s.line or nil
end

function address_line.length(name)
  return lists.length(keys.line .. name)
end

return address_line
