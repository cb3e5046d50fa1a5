-- max-pages over shards: a shard that meets a new URL marks it, and asks the hub whether it may be
-- a job. Without the setting nothing is asked, and a shard just counts.
--
--   shard.unasked          how many pages it has admitted without asking
--   shard.is_at_max_pages  the hub has said that no more are allowed, under these settings
--   shard.page_quota       at the hub: the pages `allowed`, and for each shard its unasked pages
--                          and the edition of the settings under which it counted them
local crawl = require("crawl")
local outbox = require("outbox")
local admission = require("admission")

local page_quota, handlers = {}, outbox.handlers

function page_quota.count()
  outbox.shard.unasked = (outbox.shard.unasked or 0) + 1
end

function page_quota.ask(job)
  if crawl.limits.max_pages >= 0 then
    outbox.post(outbox.HUB, "ask", job)
    return true
  end
  page_quota.count()
end

function page_quota.report()
  if crawl.limits.max_pages >= 0 and not outbox.is_hub() then
    outbox.tell(outbox.HUB, "pages", outbox.shard.unasked or 0, outbox.shard.edition)
  end
end

local function accounts()
  outbox.shard.page_quota = outbox.shard.page_quota or { allowed = 0, shards = {} }
  return outbox.shard.page_quota
end

-- Returns nil until every shard has reported its count under the present settings.
local function pages_admitted()
  local pages = accounts().allowed
  for i = 1, outbox.shard.count do
    local each = accounts().shards[i]
    pages = pages and each and each.edition == outbox.shard.edition and pages + each.count or nil
  end
  return pages
end

function page_quota.counted()
  return pages_admitted() or 0
end

local function announce_if_full()
  local most, pages = crawl.limits.max_pages, pages_admitted()
  if most >= 0 and pages and pages >= most then
    outbox.tell(outbox.OTHERS, "pages_full")
  end
end

function handlers.pages(count, edition)
  local from = outbox.sender
  local before = accounts().shards[from] or {}
  accounts().shards[from] = { count = count, edition = edition }
  if before.edition ~= edition then
    announce_if_full()
  end
end

function handlers.ask(job)
  local most, pages = crawl.limits.max_pages, pages_admitted()
  if most >= 0 and not pages then
    return outbox.post(outbox.HUB, "ask", job)
  end
  local is_allowed = most < 0 or pages < most
  outbox.post(outbox.shard_of(job.site), "page_answer", job, is_allowed)
  if is_allowed then
    accounts().allowed = accounts().allowed + 1
    announce_if_full()
  end
end

handlers.page_answer = admission.follow_page_answer

function handlers.pages_full()
  outbox.shard.is_at_max_pages = true
end

return page_quota
