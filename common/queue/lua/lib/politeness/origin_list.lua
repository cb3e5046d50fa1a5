-- A list of packed tables for each origin, whose length the origin and its site count.
local lists = require("lists")
local keys = require("keys")
local origin = require("origin")

local origin_list = {}

-- `prefix` names the lists in keys.lua, and `field` the count.
function origin_list.new(prefix, field)
  local list = {}

  local function key_of(s, name)
    return keys[prefix] .. s.name .. " " .. name
  end

  local function count(s, name, added)
    for _, owner in ipairs({ s, origin.change(s, name) }) do
      local sum = (owner[field] or 0) + added
      owner[field] = sum > 0 and sum or nil
    end
  end

  function list.add(s, name, values)
    lists.push(key_of(s, name), cmsgpack.pack(values))
    count(s, name, 1)
  end

  -- The oldest comes first.
  function list.all(s, name)
    local all = lists.peek(key_of(s, name), origin.get(s, name)[field] or 0)
    for i, packed in ipairs(all) do
      all[i] = cmsgpack.unpack(packed)
    end
    return all
  end

  function list.drop(s, name, oldest)
    lists.drop(key_of(s, name), oldest)
    count(s, name, -oldest)
  end

  return list
end

return origin_list
