-- The pages of this round that have failed because their host was down, until they are retried.
--
-- A stored format: keys.missing has each site's count and the reason, packed. The state's `missing`
-- is their sum.
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")

local missing = {}

local function change(name, count, detail)
  local before, old_detail = cmsgpack.unpack(hashes.get(keys.missing, name) or "\0")
  local total = (crawl.state.missing or 0) + count
  if before + count < 0 then
    return false
  end
  hashes.set(keys.missing, name,
    before + count > 0 and cmsgpack.pack(before + count, detail or old_detail))
  crawl.state.missing = total > 0 and total or nil
  return true
end

function missing.add(name, detail)
  change(name, 1, detail)
end

-- For a page that is retried. Returns whether the site had any.
function missing.take_back(name)
  return change(name, -1)
end

function missing.clear()
  crawl.state.missing = nil
  hashes.clear(keys.missing)
end

return missing
