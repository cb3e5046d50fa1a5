-- Reads the first entries of a list without removing them, up to a number and a size. It does not
-- see this call's changes.
local keys = require("keys")
local crawl = require("crawl")

local PEEK_BYTES = 4 * 1024 * 1024
local STRIDE = 32

-- What stands in the inbox for an entry that was admitted ahead of its turn. C has it too.
local list_reader = { TAKEN = "\0taken" }

-- The position of the inbox's first entry. It is unique to this crawl, and repeats exactly if Redis
-- goes back in time.
function list_reader.position()
  return crawl.state.created * 1000 + (crawl.state.taken or 0)
end

-- `source` is "push" or "retry".
function list_reader.key_of(source)
  return source == "push" and keys.fetch or keys.dead
end

-- The sizes of the first entries show how many more can be asked for at once.
function list_reader.peek(key, most, offset)
  local entries, bytes = {}, 0
  while #entries < most and bytes < PEEK_BYTES do
    local first = (offset or 0) + #entries
    local stride = math.min(math.max(#entries, STRIDE), most - #entries)
    local more = redis.call("LRANGE", key, first, first + stride - 1)
    for _, text in ipairs(more) do
      entries[#entries + 1], bytes = text, bytes + #text
    end
    if #more < stride then
      break
    end
  end
  return entries
end

function list_reader.digest(entries)
  return redis.sha1hex(table.concat(entries, "\n"))
end

return list_reader
