-- Reads a call's arguments from left to right, by the names that calls.def gives them.
local calls = require("calls")

local readers = calls.read
local args = {}
local words, at

function args.begin(all, skipped)
  words, at = all, skipped
end

-- Returns the arguments of the ARGS or STEP `name`, or nil if there is no such.
function args.read(name)
  local named
  if readers[name] then
    named, at = readers[name](words, at)
  end
  return named
end

-- Reads `count` of the ARGS `name`, which has only texts. Returns a list of the values of each of
-- them, by its name. That costs far less than a table for each of the `count`.
function args.columns(name, count)
  local places, columns = calls.places[name], {}
  local all, first, stride = words, at, places.count
  for field, place in pairs(places) do
    local column = {}
    for i = 1, field ~= "count" and count or 0 do
      column[i] = all[first + (i - 1) * stride + place]
    end
    columns[field] = column
  end
  at = at + count * stride
  return columns
end

function args.text()
  at = at + 1
  return words[at]
end

function args.remain()
  return at < #words
end

function args.rest()
  local rest = {}
  for i = 1, #words - at do
    rest[i] = words[at + i]
  end
  at = #words
  return rest
end

-- Calls the handler of each remaining step with the step's arguments, and `context`.
function args.dispatch(handlers, context)
  local count = #words
  while at < count do
    local name, named = words[at + 1]
    named, at = readers[name](words, at + 1)
    handlers[name](named, context)
  end
end

return args
