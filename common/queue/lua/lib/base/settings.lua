-- Puts settings into force.
local call = require("call")
local args = require("args")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")

local settings = {}
local new_document

call.on_begin(function()
  new_document = nil
end)

function settings.document()
  return new_document or redis.call("GET", keys.settings) or "{}"
end

-- `paces` has sites and their paces in turn.
function settings.apply(document, limits, paces)
  if limits.login and limits.login.entry ~= (crawl.limits.login or {}).entry then
    crawl.state.login_due = true
  end
  crawl.set_limits(limits)
  new_document = document
  call.write("SET", keys.settings, document)
  hashes.clear(keys.paces)
  for i = 1, #paces, 2 do
    hashes.set(keys.paces, paces[i], paces[i + 1])
  end
  crawl.renew_version()
  crawl.wake()
  crawl.announce()
end

local steps = {}

function steps.pace(step, paces)
  paces[#paces + 1], paces[#paces + 2] = step.site, step.pace
end

-- Reads the steps that follow the arguments of `configure`.
function settings.read_paces()
  local paces = {}
  args.dispatch(steps, paces)
  return paces
end

return settings
