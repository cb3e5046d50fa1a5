-- Reads the settings.
local calls = require("calls")
local keys = require("keys")
local crawl = require("crawl")
local settings = require("settings")

local function run()
  local state = crawl.state
  return calls.reply.read_settings({ version = state.version, document = settings.document(),
    round = state.round.number, created = state.created, is_saved = state.saved,
    lost_secrets = state.lacks_secrets and redis.call("GET", keys.lost_secrets) })
end

return { run = run, is_read_only = true }
