-- Shows entries from further back in the inbox, for `admit_ahead` to take.
local calls = require("calls")
local keys = require("keys")
local crawl = require("crawl")
local list_reader = require("list_reader")

local AT_ONCE = 8192

local function run(wanted)
  if not crawl.exists or crawl.state.is_restoring then
    return calls.reply.skim({})
  end
  local first = list_reader.position()
  local offset = math.max(wanted.position - first, 0)
  return calls.reply.skim({ version = crawl.state.version, position = first + offset,
    entries = list_reader.peek(keys.fetch, AT_ONCE, offset) })
end

return { run = run, is_read_only = true }
