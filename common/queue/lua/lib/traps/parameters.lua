-- Learns which parameters make no difference, by comparing the pages whose URLs differ in nothing
-- else. A parameter is a part of the query, a ";name=value" in the path, or a folder that may be a
-- token. Of the URLs with one base, which is a URL without such parameters, one is fetched as it is
-- written, since the site may insist on them.
--
-- A stored format. The table `marks` has for each base verdict.digests() of its first page, a
-- letter, and that page's round. The letter is one of:
--
--   -, b   no other page was compared; with b, that URL is the base itself
--   s, d   another was the same; another has differed
--   o      the page has taken the place of an earlier round's, from which it differs
--
-- Under a base and a "+" it counts the base's links that were turned away, and under a base and an
-- "=" its pages that were the same. Both count from the last page that differed.
--
-- A parameter has a record for its folder and one for its site, with these fields beside those of
-- junk.lua:
--
--   same, differs   how many pages were like their base's first, and how many were not
--   yields          how many of the latter were new
--   bases           how many bases had such a like page; one that was fetched itself counts twice
--   values          the first few values that made no difference
--   is_loose        some pages were only nearly the same, though their value was no token
local crawl = require("crawl")
local seen = require("seen")
local verdict = require("verdict")
local junk = require("junk")

local MOST_PARAMETERS = 8
local LONGEST_NAME = 60
local STATE_AT = 25 -- in a base's mark
local LEAST_VALUES, LEAST_LOOSE_VALUES = 3, 24 -- a size or a tab has few values, and a counter many
local LEAST_BASES = { folder = 2, site = 5 }
local LEAST_YIELDS = 16 -- an order too shows a few things before the plain listing does
local SAME_TO_FORGET = 32 -- pages in a row, after which a token's one difference no longer counts
local SAME_FOR_EACH_DIFFERING = 10 -- of a token, since a page may also change between two visits

-- A series may have one page in many places, and more in the next.
local PAGERS = { p = true, pg = true, start = true, offset = true, ofs = true, skip = true,
  seite = true }

local marks = verdict.marks
local parameters = {}

-- "per_page" and "pageSize" turn no page. parser/traps/link_kind.c has the same rule.
local function is_pager(name)
  local lower = string.lower(name)
  local is_size = string.find(lower, "per_?pag") or string.find(lower, "size")
  return PAGERS[name] or (string.find(lower, "pag") and not is_size)
end

-- Returns the target's parameters, each with its `name`, and `from` and `to` with its separator.
local function find_all(target)
  local found, query_at = {}, string.find(target, "?", 1, true) or #target + 1
  local function add(name, from, to)
    if #found < MOST_PARAMETERS and #name <= LONGEST_NAME and not is_pager(name) then
      found[#found + 1] = { name = name, from = from, to = to - 1 }
    end
  end
  local path, before = string.sub(target, 1, query_at - 1), ""
  for from, segment, to, after in string.gmatch(path, "()/([^/;]*)()[^/]*()") do
    if #segment >= 8 and after <= #path and string.find(segment, "%d") then
      add(before .. "/", from, to)
    end
    before = segment
  end
  for from, name, to in string.gmatch(path, "();([^/;=]*)=[^/;]*()") do
    add(name, from, to)
  end
  for from, name, to in string.gmatch(string.sub(target, query_at), "()[?&;]([^&;=]*)[^&;]*()") do
    add(name, from + query_at - 1, to + query_at - 1)
  end
  return found
end

local function base_of(place, target, left_out)
  table.sort(left_out, function(a, b) return a.from > b.from end)
  for _, each in ipairs(left_out) do
    target = string.sub(target, 1, each.from - 1) .. string.sub(target, each.to + 1)
  end
  return string.sub(redis.sha1hex(place .. string.gsub(target, "[?;]", "&")), 1, 13)
end

-- Returns the records for the target's first folder, and for the site.
local function records_of(site_name, target, name)
  local folder = string.match(target, "^/[^/?;]*/") or string.match(target, "^[^?;]*")
  return junk.get(site_name, "x" .. string.sub(folder, 1, LONGEST_NAME) .. "?" .. name),
    junk.get(site_name, "x*?" .. name)
end

local function note_same(record, value, bases)
  record.same, record.bases = (record.same or 0) + 1, (record.bases or 0) + bases
  record.values = record.values or {}
  local digest, count = string.sub(redis.sha1hex(value), 1, 4), 0
  for _ in pairs(record.values) do
    count = count + 1
  end
  if count < LEAST_LOOSE_VALUES and not record.values[digest] then
    record.values[digest], count = true, count + 1
  end
  return count >= (record.is_loose and LEAST_LOOSE_VALUES or LEAST_VALUES)
end

local function note(record, least_bases, step, finding)
  junk.note_path(record, step.target)
  record.differs = (record.differs or 0) + (finding.is_same and 0 or 1)
  record.yields = finding.is_new and (record.yields or 0) + 1 or record.yields
  record.is_loose = record.is_loose or finding.is_loose or nil
  local has_values = finding.is_same and note_same(record, finding.value, finding.bases)
  local is_steady = record.differs == 0
    or ((finding.is_token or record.is_loose) and not finding.is_id
      and (record.same or 0) >= SAME_FOR_EACH_DIFFERING * record.differs)
  if not is_steady or (record.reason and not finding.is_same) then
    junk.take_back(record)
  elseif has_values and record.bases >= least_bases then
    junk.declare(record, record.same, step, record.differs > 0)
  end
  junk.save(record)
end

local function mark_of(step, state)
  return table.concat({ verdict.digests(step) }) .. state .. crawl.state.round.number
end

local function state_of(mark)
  return string.sub(mark, STATE_AT, STATE_AT)
end

local function add_one(field)
  local counted = (tonumber(marks.get(field)) or 0) + 1
  marks.set(field, tostring(counted))
  return counted
end

-- Tokens have no end, so a page that has once changed between two visits must not keep them all.
-- But a token may be an id, whose things are alike here and there, as expired offers are.
local function next_state(base, state, finding)
  if not finding.is_same then
    if finding.is_token then
      marks.set(base .. "=", "0")
      marks.set(base .. "+", "0")
    end
    return "d"
  end
  return (state ~= "d" or (finding.is_token and add_one(base .. "=") >= SAME_TO_FORGET)) and "s"
    or "d"
end

-- Whether the page has the text of its base's `first`, or nearly. A session's pages may have
-- teasers and counters, but the things of a list may differ in no more than a figure or a colour.
local function is_like(first, step, page, is_token, is_id)
  local text, _, core = verdict.digests(step)
  local is_near = string.sub(first, 17, 24) == core
  local has_same_title = string.sub(first, 17, 19) == string.sub(core, 1, 3)
  local has_nothing_new = page.verdict ~= "new" and page.verdict ~= "faint"
  if string.sub(first, 1, 8) == text then
    return true
  elseif is_id and page.verdict ~= "empty" then
    return false
  elseif not is_token then
    return is_near and page.verdict ~= "new"
  end
  return is_near or (has_same_title and has_nothing_new)
end

local function compare(step, page, each, base, first)
  local text, url = verdict.digests(step)
  local value, state = string.sub(step.target, each.from + 1, each.to), state_of(first)
  local is_token = string.find(step.tokens, " " .. value .. " ", 1, true) ~= nil
  local is_id = string.find(step.ids, " " .. value .. " ", 1, true) ~= nil
  local is_copy = string.sub(first, 1, 8) == text
  local is_same = is_like(first, step, page, is_token, is_id)
  -- A text that other bases have too, such as that of expired offers, is the same in any view.
  local is_common = is_copy and not is_token
    and not verdict.was_first(text, string.sub(first, 9, 16))
  if string.sub(first, 9, 16) == url or is_common then
    return
  end
  local round = string.sub(first, STATE_AT + 1)
  local in_folder, in_site = records_of(step.site, step.target, each.name)
  -- A page may have changed since an earlier round, which is no evidence against its parameter.
  if not is_same and tonumber(round) ~= crawl.state.round.number then
    marks.set(base, mark_of(step, is_token and state or "o"))
    return not is_token and junk.offer_again(in_site.reason and in_site or in_folder)
  end
  local finding = { value = value, is_token = is_token, is_same = is_same, is_id = is_id,
    is_new = not is_same and page.verdict == "new",
    is_loose = is_same and not is_copy and not is_token,
    bases = state == "b" and 2 or state == "-" and 1 or 0 }
  state = next_state(base, state, finding)
  marks.set(base, string.sub(first, 1, STATE_AT - 1) .. state .. round)
  note(in_folder, LEAST_BASES.folder, step, finding)
  note(in_site, LEAST_BASES.site, step, finding)
end

-- Learns from a page that is studied for the first time. Sets the page's `has_original` if one with
-- another value of a parameter was new.
function parameters.learn(step, page)
  local place = step.site .. step.origin
  for _, each in ipairs(find_all(step.target)) do
    local base = base_of(place, step.target, { each })
    local first = marks.get(base)
    if first then
      page.has_original = page.has_original
        or verdict.was_new(string.sub(first, 1, 8), string.sub(first, 9, 16))
      compare(step, page, each, base, first)
    else
      marks.set(base, mark_of(step, "-"))
    end
  end
  local base = base_of(place, step.target, {})
  marks.set(base, marks.get(base) or mark_of(step, "b"))
end

-- Whether the parameter has often chosen a new page in the target's folder, as an id does.
function parameters.yields(site_name, target, name)
  return (records_of(site_name, target, name).yields or 0) >= LEAST_YIELDS
end

-- The seen set has the bases for which a link was admitted, since it forgets none. It also has the
-- link that was, in case that is put off at a limit and offered again. A link that `may_be_junk`
-- takes no base, since it may never be fetched.
local function take_base(base, target, may_be_junk)
  local taken = string.format("%.0f", tonumber(base, 16))
  local by = string.format("%.0f", tonumber(string.sub(redis.sha1hex(base .. target), 1, 13), 16))
  if seen.has(taken) then
    return seen.has(by)
  end
  if not may_be_junk then
    seen.add(taken, true)
    seen.add(by)
  end
  return true
end

-- An id makes no difference to a form, but does to an article. So each base has samples of its own,
-- whatever the site's other bases have shown.
local function is_sample(base)
  return junk.is_sample(add_one(base .. "+"))
end

-- Returns the record of a parameter by which the target only repeats another, or nil; and whether
-- the target is a sample. With `takes` it stands for its base from now on, if none does yet.
function parameters.find_idle(site_name, origin, target, takes, may_be_junk)
  local place, idle, found = site_name .. origin, {}, nil
  for _, each in ipairs(find_all(target)) do
    local in_folder, in_site = records_of(site_name, target, each.name)
    local record = in_site.reason and in_site or in_folder.reason and in_folder
    local base = record and base_of(place, target, { each })
    local first = base and marks.get(base)
    if first and state_of(first) ~= "d" and state_of(first) ~= "o" then
      return record, is_sample(base)
    elseif record and not first then
      idle[#idle + 1], found = each, record
    end
  end
  local base = takes and found and base_of(place, target, idle)
  if base and not take_base(base, target, may_be_junk) then
    return found, is_sample(base)
  end
end

return parameters
