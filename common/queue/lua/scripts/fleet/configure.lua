-- Replaces the settings.
--
-- Args     then a step `pace` for each site that has its own
-- Returns  "set"; "stale" if they have changed since; "busy" if jobs are queued under another
--          politeness key; "placed" or "founded" if that key or `shards` can no longer change
-- Replay   safe: the second call is "stale"
local crawl = require("crawl")
local cluster = require("cluster")
local settings = require("settings")
local share = require("share")
local walks = require("walks")
local capped = require("capped")

local function is_busy(limits)
  return limits.politeness_key ~= crawl.limits.politeness_key
    and (crawl.counts.done < crawl.counts.admitted or crawl.state.round.phase)
end

local function run(new)
  if new.version ~= crawl.state.version then
    return "stale"
  end
  local limits = cjson.decode(new.limits)
  local refusal = cluster.check_limits(limits) or (is_busy(limits) and "busy")
  if refusal then
    return refusal
  end
  settings.apply(new.document, limits, settings.read_paces())
  cluster.publish_settings()
  if new.loosens then
    share.reset()
    capped.forget()
  end
  walks.follow_settings(new)
  return "set"
end

return { run = run }
