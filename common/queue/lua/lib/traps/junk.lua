-- The record of each kind of link, and of each parameter. While it is junk its links are put off,
-- but for a sample that thins out. A good sample has the store offer them again.
--
-- A stored format. A record is packed by these names, and by those of kinds.lua and parameters.lua:
--
--   path             of all its pages so far; or "-" if they have had several
--   reason           while it is junk, that under which the store remembers its links
--   skipped, round   how many links it has turned away in that round, with the samples
--   offers, last     how many pages have offered it a view of themselves; the last one's path
--   views, due       how many of those views were samples; the `offers` from which the next is
--   passed           how many views it has turned away since then
--   view_round       the one round in which views are sampled, or each would add more junk
--
-- A reason is "trap", the letter, the site, the name, the path, how many pages showed it to be
-- junk, and the last of those. A "~" before the path says that the parameter in the name matters
-- in other links. cli/report/learned.c puts that into words.
local call = require("call")
local crawl = require("crawl")
local cluster = require("cluster")
local recent = require("recent")
local site = require("site")
local walks = require("walks")

local FIRST_SAMPLE = 8
local PAGES_TO_A_SAMPLE, THINNING = 4, 64
local LONGEST_TARGET = 120
local MOST_WALKS = 8

local records = recent.new("kinds", 20000)
local junk = {}
local opened

call.on_begin(function()
  opened = nil
end)

-- The record has its `id` until it is stored. `kind` is a letter and a name.
function junk.get(site_name, kind)
  local id = string.sub(kind, 1, 1) .. " " .. site_name .. " " .. string.sub(kind, 2)
  opened = opened or {}
  if not opened[id] then
    local packed = records.get(id)
    opened[id] = packed and cmsgpack.unpack(packed) or {}
    opened[id].id = id
  end
  return opened[id]
end

function junk.save(record)
  local id = record.id
  record.id = nil
  records.set(id, cmsgpack.pack(record))
  record.id = id
end

function junk.note_path(record, target)
  local path = string.sub(string.match(target, "^[^?;]*"), 1, LONGEST_TARGET)
  record.path = (record.path or path) == path and path or "-"
end

function junk.reason(id, path, pages, target)
  return string.format("trap %s %s %d %s", id, path, pages, string.sub(target, 1, LONGEST_TARGET))
end

-- `step` is the step `study` of the last of the `pages` that show it.
function junk.declare(record, pages, step, matters_elsewhere)
  record.reason = record.reason
    or junk.reason(record.id, (matters_elsewhere and "~" or "") .. record.path, pages, step.target)
  site.get(step.site).has_traps = true
end

-- Runs at the hub. The filter is the start of the links' reasons, or "" for all that are put off.
function cluster.handlers.offer_again(filter)
  walks.add("links", #(crawl.state.walks or {}) < MOST_WALKS and filter or "")
  walks.await_pipeline()
end

function junk.offer_again(record)
  if record.reason and record.skipped then
    cluster.send_to_hub("offer_again", "trap " .. record.id .. " ")
  end
end

function junk.take_back(record)
  junk.offer_again(record)
  record.reason, record.skipped = nil, nil
end

-- A size or a tab may matter on few pages, so views are sampled all over the site: on every fourth
-- page at first. They are finite, since a view's own variants are none. Each sample is another of
-- its page's views than the last.
local function samples_view(record, thing)
  local path = string.sub(redis.sha1hex(thing), 1, 4)
  local views = record.views or 0
  record.view_round = record.view_round or record.round
  record.offers, record.last = (record.offers or 0) + (path ~= record.last and 1 or 0), path
  if record.view_round ~= record.round or record.offers < (record.due or PAGES_TO_A_SAMPLE) then
    return false
  elseif (record.passed or 0) < views % 3 then
    record.passed = (record.passed or 0) + 1
    return false
  end
  record.views, record.passed = views + 1, nil
  record.due = record.offers + math.max(PAGES_TO_A_SAMPLE, math.floor(record.offers / THINNING))
  return true
end

-- Whether the last of so many `links` that would be put off is fetched: the 8th, 16th and so on.
function junk.is_sample(links)
  return links >= FIRST_SAMPLE and math.frexp(links) == 0.5
end

-- For a link that the record would put off. Returns the reason, or nil if the link is a sample.
-- `thing` is what kinds.thing_of_view() returns for it.
function junk.skip(record, thing)
  local round = crawl.state.round.number
  record.skipped, record.round = (record.round == round and record.skipped or 0) + 1, round
  local is_sample = thing and samples_view(record, thing) or junk.is_sample(record.skipped)
  junk.save(record)
  return not is_sample and record.reason or nil
end

return junk
