-- Divides max-pages among the sites of the seeds, so that the first to answer cannot use it up.
-- When the crawl has nothing else to do, what is left goes to the sites that had more links.
--
-- A stored format. The state has these fields:
--
--   seed_sites   how many sites keys.seed_sites has
--   share        the `sites` that divide max-pages, the `extra` pages that each has had since, and
--                its `number`, which changes whenever the links that were put off are offered again
--   share_hits   how many sites have used up this share
local call = require("call")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")

local share, handlers = {}, cluster.handlers
local has_new_seeds

call.on_begin(function()
  has_new_seeds = nil
end)

-- Whether keys.site_pages is kept.
function share.counts_pages()
  return crawl.limits.max_host_pages >= 0 or crawl.limits.max_pages >= 0
end

function handlers.share(new)
  crawl.state.share = new
end

local function publish(extra, number)
  local sites = crawl.state.seed_sites or 0
  if sites > 1 then
    handlers.share({ sites = sites, extra = extra, number = number })
    cluster.broadcast("share", crawl.state.share)
  end
end

function share.note_seed(name)
  local count = crawl.state.seed_sites or 0
  if count < crawl.limits.max_pages and not hashes.get(keys.seed_sites, name) then
    hashes.set(keys.seed_sites, name, "")
    crawl.state.seed_sites, has_new_seeds = count + 1, true
  end
end

-- For the end of a call that may have noted seeds.
function share.publish()
  local present = crawl.state.share or { extra = 0, number = 0 }
  if has_new_seeds then
    publish(present.extra, present.number)
  end
end

-- For new settings, under which the links that were put off are offered again.
function share.reset()
  crawl.state.share_hits = nil
  publish(0, crawl.next_serial())
end

-- Whether a site that has had `pages` must leave the rest of max-pages to the others for now.
function share.is_used_up(name, pages)
  local present, most = crawl.state.share, crawl.limits.max_pages
  if not present or most < 0 or pages < math.ceil(most / present.sites) + present.extra then
    return false
  elseif tonumber(hashes.get(keys.share_hits, name)) ~= present.number then
    hashes.set(keys.share_hits, name, present.number)
    cluster.send_to_hub("share_hit")
  end
  return true
end

function handlers.share_hit()
  crawl.state.share_hits = (crawl.state.share_hits or 0) + 1
end

-- Gives out what is left of max-pages. Returns whether there was any.
function share.widen()
  local state, left = crawl.state, crawl.limits.max_pages - cluster.pages_counted()
  if left > 0 then
    publish(state.share.extra + math.ceil(left / state.share_hits), crawl.next_serial())
  end
  state.share_hits = nil
  crawl.announce()
  return left > 0
end

return share
