-- A table that remembers only what has been used lately, in a new hash and an old one. A field that
-- is set again moves to the new hash, and so is never forgotten while it is in use.
--
-- A stored format: under the table's name, the seen set's shape has the hashes' ids `new` and
-- `old`, and the new `size`.
local call = require("call")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local seen = require("seen")

local recent = {}

-- `name` is also that of the hashes' prefix among the keys. Each hash has up to `most` fields.
function recent.new(name, most)
  local own = {}
  local ids, new_key, old_key

  call.on_begin(function()
    ids = nil
  end)

  local function open()
    ids = seen.shape()[name] or {}
    new_key, old_key = ids.new and keys[name] .. ids.new, ids.old and keys[name] .. ids.old
  end

  local function begin_hash()
    open()
    if old_key then
      hashes.clear(old_key)
    end
    seen.shape()[name] = { new = crawl.next_serial(), old = ids.new, size = 0 }
    open()
  end

  -- Returns nil if the field is absent.
  function own.get(field)
    if not ids then
      open()
    end
    return new_key and hashes.get(new_key, field) or old_key and hashes.get(old_key, field) or nil
  end

  -- Reads many fields at once, for get() to find.
  function own.fetch(fields)
    open()
    for _, key in ipairs({ new_key, old_key }) do
      hashes.fetch(key, fields)
    end
  end

  function own.set(field, value)
    if not ids then
      open()
    end
    if not (new_key and hashes.get(new_key, field)) then
      if not new_key or ids.size >= most then
        begin_hash()
      end
      ids.size = ids.size + 1
    end
    hashes.set(new_key, field, value)
  end

  function own.forget()
    begin_hash()
    begin_hash()
  end

  return own
end

return recent
