-- Puts off the links that lead into a trap. A parser studies a page that may be part of one, which
-- gives a verdict on it (verdict.lua). That teaches what its kind of link yields (kinds.lua) and
-- which of its parameters matter (parameters.lua). A link is judged when it is found, and again
-- when its turn comes, since many are admitted before anything is known.
--
-- A stored format. A site's `has_traps` says that its queues may have links of a kind that is junk,
-- and `has_doubts` that they have links which may come to be put off.
local call = require("call")
local crawl = require("crawl")
local seen = require("seen")
local site = require("site")
local entry = require("entry")
local verdict = require("verdict")
local actions = require("actions")
local junk = require("junk")
local kinds = require("kinds")
local parameters = require("parameters")
local capped = require("capped")

local traps = {}
local last_page

call.on_begin(function()
  last_page = nil
end)

-- `step` is a step `study`.
function traps.study(step)
  local found, is_known = verdict.judge(step, kinds.short_lines_of(step.kind))
  local has_new_links = step.has_new_links and found == "new"
  local page = { kind = step.kind, verdict = found, has_new_links = has_new_links, ids = step.ids,
    names_month = step.names_month, is_hidden = step.is_side_page and not has_new_links }
  if not is_known then
    parameters.learn(step, page)
  end
  if step.kind and not is_known then
    kinds.learn(step, page)
  end
  last_page = page
end

-- Sets the `page`, `cap` and `is_vouched` of a link's job. `doubt` is nil for most links, and "m"
-- for one in a sitemap. Otherwise it is "s" if its page was studied, or else "-", and then the word
-- of any cap that stops it.
function traps.hear_doubt(job, doubt)
  local how = doubt and string.sub(doubt, 1, 1)
  job.page, job.is_vouched = how == "s" and last_page or nil, how == "m" or nil
  job.cap = doubt and #doubt > 1 and string.sub(doubt, 2) or nil
  job.has_doubt = doubt and true
end

-- The seen set has this for a link that is not to be put off after all.
local function voucher_of(fingerprint)
  return string.sub(fingerprint, 1, -2)
end

-- It has this for a link that some page has as a thing's own, which only an idle parameter can put
-- off. Whether a list of things or another view of one is fetched first then does not matter.
local function thing_voucher_of(fingerprint)
  return string.sub(fingerprint, 1, -3)
end

-- For a job that is turned away as seen. If it comes by a better way than the link that waits, that
-- link is fetched whatever its kind turns out to be.
function traps.note_repeat(job)
  local kind = entry.kind(job.entry)
  local is_better = job.source ~= "link" or job.is_vouched
    or (not kind and not job.was_put_off)
    or (job.page and job.page.verdict == "new" and kind and string.find(kind, "^[sti]"))
  local is_things = kind and (string.find(kind, "^i")
    or job.page and kinds.keeps_ids(kind, job.page, entry.target(job.entry)))
  local make_voucher = is_better and voucher_of or is_things and thing_voucher_of
  if make_voucher and job.fingerprint and site.get(job.site).has_doubts then
    seen.add(make_voucher(job.fingerprint))
  end
end

-- Returns the record that puts the link off, or nil; and true if the link is a sample all the same.
local function find_junk(site_name, text, target, kind, takes)
  local record = kinds.may_be_junk(kind) and junk.get(site_name, kind)
  if record and record.reason
    and not (kinds.thing_of_view(kind, target) and kinds.spares_views(record)) then
    return record
  end
  return parameters.find_idle(site_name, entry.origin(text), target, takes, kinds.may_be_junk(kind))
end

-- Returns the reason for a link that `cap` stops. It is junk if its page has shown that.
function traps.stop(job, cap)
  local page, kind = job.page, entry.kind(job.entry) or ""
  local is_empty = page and page.kind and (page.verdict == "empty" or page.verdict == "copy")
  if (crawl.limits.lowered or {})[cap] then
    return cap
  elseif is_empty and (cap ~= "series" or page.verdict == "copy" or kinds.may_be_junk(kind)) then
    return junk.reason("c " .. job.site .. " " .. cap, "-", 1, "-")
  end
  capped.add(job.fingerprint, cap)
  return cap
end

-- Variants wait for the site's plain pages, so that they are judged against all that those have.
-- One in a hundred does not, so that a large site's are soon learned. A copy to print comes last:
-- of two pages with one text the first counts as new, so it would make junk of the page itself.
local function priority_of(job, kind, target)
  if actions.is_for_print(target) then
    return -3
  elseif not kinds.can_wait(job.site, kind) or string.find(job.fingerprint, "00$") then
    return 0
  end
  return job.page and kinds.is_variant(job.page.kind) and -2 or -1
end

-- A star before a slash stands for a token, among other things.
local function may_be_put_off(kind, target)
  return kinds.may_be_junk(kind) or string.find(target, "[?;]") ~= nil
    or string.find(kind, "*/", 1, true) ~= nil
end

-- Returns why a link that has not been seen is to be put off, or nil. It may change the job's entry
-- and priority.
function traps.judge(job)
  local page, kind = job.page, entry.kind(job.entry)
  if page and page.verdict == "new" then
    job.entry, job.cap = entry.without_series(job.entry), job.cap ~= "series" and job.cap or nil
  end
  if not kind or not site.settings(job.site).learns then
    return job.cap and traps.stop(job, job.cap)
  end
  local s, target = site.get(job.site), entry.target(job.entry)
  kind = page and kinds.refine(job.site, kind, page, entry.series(job.entry), target) or kind
  local record, is_sample
  if not job.cap then
    record, is_sample = find_junk(job.site, job.entry, target, kind, true)
  end
  -- A view that the store offers again has had its chance to be a sample.
  local reason = record and not is_sample
    and junk.skip(record, not job.was_put_off and kinds.thing_of_view(kind, target))
  local may_go = not record and may_be_put_off(kind, target)
  job.entry = entry.with_kind(job.entry, kind, may_go and job.fingerprint)
  job.priority = record and 0 or priority_of(job, kind, target)
  s.has_traps = s.has_traps or record and true or nil
  s.has_doubts = s.has_doubts or may_go or nil
  return job.cap and traps.stop(job, job.cap) or reason or nil
end

-- For a site's next entry. Returns why it is to be put off after all, and its fingerprint; or nil.
-- For a sample it returns false and the entry to lease in its place.
function traps.judge_again(s, text)
  local fingerprint = entry.fingerprint(text)
  if not (fingerprint and site.settings(s.name).learns) then
    return nil
  end
  local kind, target = entry.kind(text), entry.target(text)
  local record, is_sample = find_junk(s.name, text, target, kind)
  if record and not is_sample and kinds.may_be_junk(kind)
    and seen.has(thing_voucher_of(fingerprint)) then
    record, is_sample = find_junk(s.name, text, target, "i")
  end
  if not record or seen.has(voucher_of(fingerprint)) then
    return nil
  end
  local reason = not is_sample and junk.skip(record, kinds.thing_of_view(kind, target))
  return reason or false, reason and fingerprint or (string.gsub(text, " n%S+", "", 1))
end

return traps
