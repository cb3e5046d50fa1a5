-- A table that remembers only what has been used lately, in a new hash and an old one. A field that
-- is set again moves to the new hash, and so is never forgotten while it is in use.
--
-- A stored format: under the table's name, the seen set's shape has the hashes' ids `new` and
-- `old`, and the new `size`.
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local seen = require("seen")

local recent = {}

-- `name` is also that of the hashes' prefix among the keys. Each hash has up to `most` fields.
function recent.new(name, most)
  local own = {}

  local function get_in(id, field)
    return id and hashes.get(keys[name] .. id, field) or nil
  end

  local function begin_hash()
    local shape = seen.shape()
    local before = shape[name] or {}
    if before.old then
      hashes.clear(keys[name] .. before.old)
    end
    shape[name] = { new = crawl.next_serial(), old = before.new, size = 0 }
    return shape[name]
  end

  -- Returns nil if the field is absent.
  function own.get(field)
    local ids = seen.shape()[name]
    return ids and (get_in(ids.new, field) or get_in(ids.old, field))
  end

  -- Reads many fields at once, for get() to find.
  function own.fetch(fields)
    local ids = seen.shape()[name]
    for _, id in ipairs(ids and { ids.new, ids.old } or {}) do
      hashes.fetch(keys[name] .. id, fields)
    end
  end

  function own.set(field, value)
    local ids = seen.shape()[name]
    if not (ids and get_in(ids.new, field)) then
      ids = ids and ids.size < most and ids or begin_hash()
      ids.size = ids.size + 1
    end
    hashes.set(keys[name] .. ids.new, field, value)
  end

  function own.forget()
    begin_hash()
    begin_hash()
  end

  return own
end

return recent
