-- Hashes, as they are with this call's changes.
--
-- `values` has each field that is known, as false if it is absent. `is_whole` says that all are.
local call = require("call")

local hashes = {}
local opened

call.on_begin(function()
  opened = {}
end)

local function open(key)
  local hash = opened[key]
  if not hash then
    hash = { values = {}, changed = {} }
    opened[key] = hash
  end
  return hash
end

-- Returns false if the field is absent.
function hashes.get(key, field)
  local hash = open(key)
  local value = hash.values[field]
  if value == nil then
    value = not hash.is_whole and redis.call("HGET", key, field)
    hash.values[field] = value
  end
  return value
end

-- Reads up to a thousand fields in one command, for hashes.get() to find.
function hashes.fetch(key, fields)
  local values = open(key).values
  for i, value in ipairs(#fields > 0 and redis.call("HMGET", key, unpack(fields)) or {}) do
    if values[fields[i]] == nil then
      values[fields[i]] = value
    end
  end
end

-- A value of false removes the field.
function hashes.set(key, field, value)
  local hash = open(key)
  hash.values[field], hash.changed[field] = value, true
end

-- Returns the sum.
function hashes.add(key, field, count)
  local sum = (tonumber(hashes.get(key, field)) or 0) + count
  hashes.set(key, field, sum)
  return sum
end

-- Returns the fields and their values in turn: those that Redis has in its order, then new ones.
function hashes.all(key)
  local hash, all, listed = open(key), {}, {}
  hash.stored = hash.stored or hash.is_whole and {} or redis.call("HGETALL", key)
  hash.is_whole = true
  local function add(field)
    if hash.values[field] and not listed[field] then
      all[#all + 1], all[#all + 2], listed[field] = field, hash.values[field], true
    end
  end
  for i = 1, #hash.stored, 2 do
    if hash.values[hash.stored[i]] == nil then
      hash.values[hash.stored[i]] = hash.stored[i + 1]
    end
    add(hash.stored[i])
  end
  for field in pairs(hash.changed) do
    add(field)
  end
  return all
end

-- These two are for many fields that this call will not read or change again.

function hashes.remove_all(key, fields)
  call.write_many("HDEL", key, fields)
end

function hashes.add_all(key, fields, values)
  local words = {}
  for i = 1, #fields do
    words[2 * i - 1], words[2 * i] = fields[i], values[i]
  end
  call.write_many("HSET", key, words)
end

function hashes.clear(key)
  opened[key] = { values = {}, changed = {}, is_whole = true }
  call.write("UNLINK", key)
end

call.on_commit(function()
  for key, hash in pairs(opened) do
    if next(hash.changed) then
      local values, words, removed, count = hash.values, {}, {}, 0
      for field in pairs(hash.changed) do
        if values[field] then
          words[count + 1], words[count + 2], count = field, values[field], count + 2
        else
          removed[#removed + 1] = field
        end
      end
      call.write_many("HSET", key, words)
      call.write_many("HDEL", key, removed)
    end
  end
end)

return hashes
