-- Admits links that a parser has found on the pages of another shard, before it finishes those.
--
-- Args     steps `link` and `full`
-- Replay   safe: they are seen by then
local call = require("call")
local args = require("args")
local crawl = require("crawl")
local admission = require("admission")

local steps = { link = admission.admit_link, full = admission.check_full }

local function run()
  if not crawl.exists then
    call.refuse("TRYAGAIN this shard has not been made yet")
  end
  args.dispatch(steps)
  return admission.links_reply()
end

return { run = run }
