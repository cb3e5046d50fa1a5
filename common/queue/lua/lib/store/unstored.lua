-- What the store must note that no page tells it: jobs that were pushed, and those that a cap has
-- put off. They wait here for an exchange, and the state's `unstored` counts them.
--
-- A stored format: each is packed as its site, its entry, and the reason if it is put off.
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local entry = require("entry")

local unstored = {}

function unstored.add(name, text, reason)
  if entry.may_be_stored(text) then
    lists.push(keys.unstored, cmsgpack.pack(name, text, reason))
    crawl.state.unstored = (crawl.state.unstored or 0) + 1
  end
end

return unstored
