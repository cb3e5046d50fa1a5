-- Cancels jobs that are still in the inbox, each as it is admitted.
--
-- A stored format: keys.inbox_cancels has, under "<digest of an id> <site>" with either part empty
-- for any, the inbox's end at the time of the cancellation. The state's `cancels_end` is the
-- latest.
local hashes = require("hashes")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local entry = require("entry")
local list_reader = require("list_reader")

local inbox_cancels = {}

function inbox_cancels.add(id_digest, site_name)
  local length = crawl.exists and redis.call("TYPE", keys.fetch).ok == "list"
    and lists.length(keys.fetch) or 0
  if length > 0 then
    crawl.state.cancels_end = list_reader.position() + length
    hashes.set(keys.inbox_cancels, (id_digest or "") .. " " .. (site_name or ""),
      string.format("%.0f", crawl.state.cancels_end))
  end
end

local function covers(field, position)
  return position < (tonumber(hashes.get(keys.inbox_cancels, field)) or 0)
end

-- Whether the job at that position of the inbox has been cancelled.
function inbox_cancels.has(job, position)
  if position >= (crawl.state.cancels_end or 0) then
    return nil
  end
  local digest = entry.id(job.entry)
  return covers(" ", position) or covers(" " .. job.site, position)
    or digest and (covers(digest .. " ", position) or covers(digest .. " " .. job.site, position))
    or nil
end

-- For when entries have left the inbox.
function inbox_cancels.forget_past()
  if crawl.state.cancels_end and list_reader.position() >= crawl.state.cancels_end then
    crawl.state.cancels_end = nil
    hashes.clear(keys.inbox_cancels)
  end
end

return inbox_cancels
