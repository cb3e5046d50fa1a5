-- Learns which kinds of link yield nothing new. parser/traps/link_kind.h gives a link its kind, and
-- the verdict on the page that has the link may then change the letter:
--
--   e, E   a step from an empty page, or from a calendar's; a thing's link on a copy
--   r      a step in a filtered or sorted form of another series, from a page with nothing new
--   w      an action that a link adds to its page's path
--   y      a variant of a thing whose id is in the query
--   f      a day on a calendar's page that has new text and no new links
--
-- The letters s, t, i, j and f are never junk, so a series goes on while its pages yield.
--
-- A stored format. A kind's record has these fields, beside those of junk.lua:
--
--   good        how many of its pages were new
--   varied      how many of a series' pages were not empty, up to five
--   run, pages  the weight and the number of the barren pages since the last good one
--   refuted     how often a view has been new while the kind was junk
local actions = require("actions")
local junk = require("junk")
local parameters = require("parameters")
local verdict = require("verdict")

local SOFT = { faint = true, stale = true, empty = true, copy = true }
local NOTHING_NEW = { stale = true, empty = true, copy = true }
local EMPTY = { empty = true, copy = true }
local HARD = { copy = true }
local VARIANTS = { v = true, y = true, p = true, a = true, r = true }
local VIEWS_FOR_EACH_REFUTAL = 100

-- A kind is junk after a run of `patience`, and of as much again for each of up to `most_good` good
-- pages. A page that noindex sets apart weighs as much as `hidden` others.
local VARIANT_RULE = { patience = 10, most_good = 1, barren = SOFT, hidden = 6 }
local RULES = {
  v = VARIANT_RULE,
  y = VARIANT_RULE,
  p = { patience = 16, most_good = 1, barren = SOFT, hidden = 6 },
  a = { patience = 12, most_good = 1, barren = SOFT, hidden = 6 },
  w = { patience = 12, most_good = math.huge, barren = SOFT, hidden = 6 },
  u = { patience = 12, most_good = math.huge, barren = SOFT },
  o = { patience = 32, most_good = math.huge, barren = HARD, hidden = 11 },
  k = { patience = 32, most_good = 2, barren = HARD },
  d = { patience = 48, most_good = 4, barren = NOTHING_NEW },
  h = { patience = 32, most_good = 2, barren = NOTHING_NEW },
  r = { patience = 8, most_good = 1, barren = SOFT },
  e = { patience = 48, most_good = 0, barren = EMPTY },
  E = { patience = 96, most_good = 0, barren = EMPTY },
}

local kinds = {}

local function letter_of(kind)
  return string.sub(kind, 1, 1)
end

local function with_letter(letter, kind)
  return letter .. string.sub(kind, 2)
end

function kinds.is_variant(kind)
  return kind ~= nil and VARIANTS[letter_of(kind)] ~= nil
end

-- How many new short lines make a page of this kind new. A filter's page has counts, and a page of
-- a series, or a view in the path, may have no more than a few rows. parser/traps/study.c has the
-- usual number too.
function kinds.short_lines_of(kind)
  return kinds.is_variant(kind) and math.huge or string.find(kind or "", "^[steEwu]") and 2 or 5
end

-- If the link sets a single parameter of a thing's own page, as for a size, a tab or a language,
-- returns what is left of the target without that parameter.
function kinds.thing_of_view(kind, target)
  if letter_of(kind) == "y" then
    local name = string.gsub(string.match(kind, "([^?&=]*)[^?&]*$"), "%p", "%%%0")
    return (string.gsub(target, "[?&;]" .. name .. "=[^&;]*", ""))
  end
  return letter_of(kind) == "v" and string.match(target, "^([^?&;]*)[^&;]*$") or nil
end

-- Whether the link is a variant that keeps the ids of the studied `page`, which is no variant.
function kinds.keeps_ids(kind, page, target)
  if letter_of(kind) ~= "v" or not string.find(page.ids, "=") or kinds.is_variant(page.kind)
    or letter_of(page.kind or "") == "j" then
    return false
  end
  local parameters_of_link = string.gsub(target, "[?&;]", " ") .. " "
  for id in string.gmatch(page.ids, " %S+=%S* ") do
    if not string.find(parameters_of_link, id, 1, true) then
      return false
    end
  end
  return true
end

-- Whether the kind's word in the path names an action.
local function is_action(kind)
  return (string.find(kind, "^[wu]") or string.find(kind, "^p/%*/")) and actions.are_in(kind)
end

-- Whether the record of a kind that is junk still lets views through, since some have been new.
function kinds.spares_views(record)
  return (record.run or 0) < VIEWS_FOR_EACH_REFUTAL * (record.refuted or 0)
end

function kinds.may_be_junk(kind)
  return RULES[letter_of(kind)] ~= nil
end

-- Series that end alike, as in "/page/2", run out alike, whatever they are pages of.
local function family_of(kind)
  return (string.gsub(string.sub(kind, 2), "^[^?]+(/[^/?]*/[^/?]*)$", "/*%1"))
end

local function varied_of(site_name, name)
  return junk.get(site_name, "s" .. name).varied or 0
end

local function note_varied(site_name, name, count)
  local record = junk.get(site_name, "s" .. name)
  if (record.varied or 0) < 5 then
    record.varied = (record.varied or 0) + count
    junk.save(record)
  end
end

-- Whether the site has the same series with one parameter or one folder less.
local function has_simpler_series(site_name, kind)
  local name = string.sub(kind, 2)
  if string.find(name, "&", 1, true) then
    local path, names = string.match(name, "^([^?]*)%??(.*)")
    for from, to in string.gmatch(names, "()[^&]+()") do
      local others = string.sub(names, 1, from - 1) .. string.sub(names, to + 1)
      if varied_of(site_name, path .. "?" .. string.gsub(others, "&$", "")) >= 2 then
        return true
      end
    end
    return false
  end
  local simpler = string.gsub(name, "/%*/", "/", 1)
  return simpler ~= name and varied_of(site_name, simpler) >= 2
end

-- Whether links of the kind are to be fetched after the site's others.
function kinds.can_wait(site_name, kind)
  local letter = letter_of(kind)
  return VARIANTS[letter] or string.find(letter, "[jkhe]") ~= nil
    or (letter == "s" and has_simpler_series(site_name, kind))
end

-- Pages that never differed but by their numbers may be a site's real ones, so it takes a long
-- chain of copies to call them empty.
local function has_run_out(site_name, kind, page, series)
  local varied = varied_of(site_name, family_of(kind))
  return (varied >= 5 and series >= 2) or (varied >= 3 and series >= 16)
    or (page.verdict == "copy" and series >= 64)
end

local function refine_step(site_name, kind, page, series)
  if kinds.is_variant(page.kind) then
    return page.kind
  elseif has_simpler_series(site_name, kind) then
    return with_letter("r", kind)
  end
  -- A copy names the same month as its original, so its number chooses none.
  if page.verdict == "empty" and page.names_month and series >= 2 then
    return with_letter("E", kind)
  end
  return EMPTY[page.verdict] and has_run_out(site_name, kind, page, series)
    and "e" .. family_of(kind) or kind
end

-- Returns the kind of a link on the studied `page`, which ends a `series` of pages that were not
-- new.
function kinds.refine(site_name, kind, page, series, target)
  local letter = letter_of(kind)
  if kinds.keeps_ids(kind, page, target) then
    return with_letter("y", kind)
  elseif letter == "p" and is_action(kind) then
    return with_letter("w", kind)
  elseif letter == "s" and page.has_new_links and not string.find(page.kind or "", "^s")
    and not page.has_begun_series then
    page.has_begun_series = true
    note_varied(site_name, family_of(kind), 3) -- as much as three further pages would
  end
  if page.verdict == "new" then
    return letter == "d" and not page.has_new_links and with_letter("f", kind) or kind
  elseif letter == "s" then
    return refine_step(site_name, kind, page, series)
  elseif letter == "t" and EMPTY[page.verdict] then
    return with_letter("E", kind)
  elseif letter == "i" and page.verdict == "copy" then
    return with_letter("e", kind)
  end
  return kind
end

-- Whether a page that is not new says nothing of its kind. A deeper path that does not nest again
-- may be a real page whose text is short. A word that is no action may be a tab that few things
-- fill, and whose empty pages are all alike; a kind that ends in a star has no one word. A path
-- that had nothing below its first token may be such a tab too, and no file.
local function is_excused(step, page)
  if actions.is_login(step.target) then
    return false
  elseif letter_of(page.kind) == "h" then
    return not page.has_original
  elseif letter_of(page.kind) == "p" then
    return not step.nests and not (page.verdict == "copy"
      and (string.find(page.kind, "%*$") or verdict.repeats_parent(step)))
  end
  return string.find(page.kind, "^[wu]") and not is_action(page.kind)
end

-- Returns what the page weighs against its kind: 0 if it says nothing, and nil if it is good.
local function weigh(rule, step, page)
  if page.is_hidden and rule.hidden then
    return rule.hidden
  elseif page.verdict ~= "new" and is_excused(step, page) then
    return 0
  elseif rule.barren[page.verdict] then
    return 1
  end
  return page.verdict == "faint" and rule.barren == NOTHING_NEW and 0 or nil
end

-- Learns from a page that a link of `page.kind` has led to. `step` is its step `study`.
function kinds.learn(step, page)
  local letter = letter_of(page.kind)
  local name, rule = string.sub(page.kind, 2), RULES[letter]
  if letter == "s" and not EMPTY[page.verdict] then
    note_varied(step.site, name, 1)
    if family_of(page.kind) ~= name then
      note_varied(step.site, family_of(page.kind), 1)
    end
  end
  if not rule then
    return
  end
  local record, weight = junk.get(step.site, page.kind), weigh(rule, step, page)
  junk.note_path(record, step.target)
  if weight then
    record.run, record.pages = (record.run or 0) + weight, (record.pages or 0) + math.min(weight, 1)
  else
    if record.reason and kinds.thing_of_view(page.kind, step.target) then
      record.refuted = (record.refuted or 0) + 1
    end
    record.good, record.run, record.pages = (record.good or 0) + 1, nil, nil
    junk.take_back(record)
  end
  local good = math.min(record.good or 0, rule.most_good)
  if (record.run or 0) >= rule.patience * (1 + good) then
    junk.declare(record, record.pages, step, record.refuted or string.find(letter, "[vy]")
      and parameters.yields(step.site, step.target, string.match(name, "[^?&]*$")))
  end
  junk.save(record)
end

return kinds
