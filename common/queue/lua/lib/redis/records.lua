-- Tables that are stored packed, each as one string. A record is read once in a call.
local call = require("call")

local MOST_REMEMBERED = 2000

local records = {}
local peeked, peeked_count = {}, 0 -- what records.peek() has unpacked, in this call or earlier
local loaded, packed_before, changed

call.on_begin(function()
  loaded, packed_before, changed = {}, {}, {}
end)

local function note(key, packed)
  loaded[key], packed_before[key] = packed and cmsgpack.unpack(packed), packed
end

-- Returns nil if there is none.
function records.get(key)
  if loaded[key] == nil then
    note(key, redis.call("GET", key))
  end
  return loaded[key] or nil
end

-- Like records.get(), for a record that is seldom changed. The caller must not change it, since
-- later calls get the same table.
function records.peek(key)
  if loaded[key] ~= nil then
    return loaded[key] or nil
  end
  local packed = redis.call("GET", key)
  if packed and not peeked[packed] then
    if peeked_count == MOST_REMEMBERED then
      peeked, peeked_count = {}, 0
    end
    peeked[packed], peeked_count = cmsgpack.unpack(packed), peeked_count + 1
  end
  return peeked[packed]
end

-- Reads up to a thousand records in one command, for records.get() to find.
function records.fetch(wanted)
  for i, packed in ipairs(#wanted > 0 and redis.call("MGET", unpack(wanted)) or {}) do
    if loaded[wanted[i]] == nil then
      note(wanted[i], packed)
    end
  end
end

-- Has the record stored as it is at the end of the call, for good or for `ttl_ms`.
function records.put(key, record, ttl_ms)
  loaded[key], changed[key] = record, ttl_ms or false
end

call.on_commit(function()
  local words, count = {}, 0
  for key, ttl_ms in pairs(changed) do
    local packed = cmsgpack.pack(loaded[key])
    if packed ~= packed_before[key] then
      words[count + 1], words[count + 2], count = key, packed, count + 2
    end
    if ttl_ms then
      call.expire(key, ttl_ms)
    end
  end
  call.set_first(words)
end)

return records
