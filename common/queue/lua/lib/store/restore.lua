-- Rebuilds a crawl that Redis has lost, from its store.
--
-- A daemon that has known the crawl notices the loss when it joins again. Otherwise the first
-- updater does, as it finds that the store has settings which this Redis never gave it.
--
-- A stored format. The state has these fields:
--
--   saved         names the settings and the round that the store has
--   is_restoring  nothing is admitted or leased, until the seen set is back
--   restored_at   when the loss was noticed
--   lacks_secrets the crawl is paused until the operator gives those of keys.lost_secrets
local call = require("call")
local args = require("args")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local settings = require("settings")
local seen = require("seen")
local share = require("share")
local missing = require("missing")
local walks = require("walks")
local round = require("round")
local login = require("login")

local restore, handlers = {}, cluster.handlers

local function name_to_save()
  return string.format("%.0f %.0f", crawl.state.version, crawl.state.round.began or 0)
end

-- Settings that lack their secrets must not replace those in the store, which name them.
function restore.is_save_due()
  return crawl.state.saved ~= name_to_save() and not crawl.state.lacks_secrets
end

function handlers.restoring()
  local state = crawl.state
  state.is_restoring, state.restored_at, state.has_dropped_dead = true, math.floor(call.now), true
end

function handlers.restored()
  crawl.state.is_restoring, crawl.state.has_chunks = nil, true
  cluster.report_pages()
  crawl.wake()
end

local function begin()
  handlers.restoring()
  cluster.broadcast("restoring")
  walks.add("overflow", "", 1)
  walks.add("links", "all", 1)
  walks.add("seen", "", 1)
  round.feed_again()
end

-- For the end of the walk "seen".
function restore.finish()
  handlers.restored()
  cluster.broadcast("restored")
end

function handlers.lost()
  if crawl.state.saved then
    begin()
  else
    handlers.restoring()
    crawl.announce()
  end
end

-- `created` is when Redis began to hold the crawl, as a daemon remembers it, or 0.
function restore.check(created)
  if created > 0 and created ~= crawl.state.created and not crawl.state.restored_at then
    handlers.restoring()
    cluster.send_to_hub("lost")
  end
end

function restore.note_saved()
  local is_waiting = not crawl.state.saved and crawl.state.is_restoring
  crawl.state.saved = name_to_save()
  crawl.announce()
  if is_waiting then
    begin()
  end
end

-- Acts on the step `restore`, unless another has.
function restore.apply(saved)
  local state, new = crawl.state, args.read("configure")
  local paces = settings.read_paces()
  if state.saved or new.version ~= state.version then
    return
  end
  state.saved = ""
  settings.apply(new.document, cjson.decode(new.limits), paces)
  cluster.publish_settings()
  round.restore(saved)
  begin()
  if saved.lost_secrets then
    state.lacks_secrets = true
    call.write("SET", keys.lost_secrets, saved.lost_secrets)
    login.pause_for(saved.reason)
  end
end

-- Counts a stored page as done, unless Redis still knows it. `page` is a step `known`.
function restore.note_known(page)
  if page.is_seed then
    share.note_seed(page.site)
  end
  cluster.send(page.site, "known", page)
end

function handlers.known(page)
  if seen.has(page.fingerprint) then
    return
  end
  seen.add(page.fingerprint, true)
  crawl.move(nil, "done")
  cluster.count_page()
  if share.counts_pages() then
    hashes.add(keys.site_pages, page.site, 1)
  end
  if not page.is_of_round then
    crawl.state.round.done_before = crawl.state.round.done_before + 1
    return
  end
  crawl.tally_each(page.tallies)
  if page.is_missed then
    missing.add(page.site, page.detail)
  end
end

return restore
