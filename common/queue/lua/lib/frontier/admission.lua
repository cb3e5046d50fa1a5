-- Admits URLs as jobs: the seen set, the caps, and then the frontier. A job is a table of the
-- arguments `job` or `link` of calls.def.
local call = require("call")
local calls = require("calls")
local hashes = require("hashes")
local lists = require("lists")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local seen = require("seen")
local variants = require("variants")
local site = require("site")
local origin = require("origin")
local entry = require("entry")
local frontier = require("frontier")
local share = require("share")
local unstored = require("unstored")
local witness = require("witness")
local missing = require("missing")
local outage = require("outage")
local checks = require("checks")
local wall = require("wall")
local jar = require("jar")
local traps = require("traps")
local capped = require("capped")

local MOST_ROOTS = 1000

local admission = {
  on_decided = {}, -- by source, a function to call once a job is admitted or turned away
}
local roots, root_count, full_sites

call.on_begin(function()
  roots, root_count, full_sites = {}, nil, {}
end)

local function pages_of(site_name)
  return tonumber(hashes.get(keys.site_pages, site_name)) or 0
end

local function refusal_of_link(job, limits)
  local pages = share.counts_pages() and pages_of(job.site)
  if limits.max_host_pages >= 0 and pages >= limits.max_host_pages then
    return "max_host_pages"
  elseif pages and share.is_used_up(job.site, pages) then
    return "max_pages"
  elseif job.path and not variants.add(job.path, limits.max_query_variants) then
    return traps.stop(job, "query_variants")
  end
end

local function refusal_of(job, limits)
  local trap = job.source == "link" and (job.has_doubt or job.was_put_off) and traps.judge(job)
  if trap or job.is_repeat then
    return trap or nil
  elseif limits.max_pages >= 0 and cluster.pages_admitted() >= limits.max_pages then
    return "max_pages"
  end
  return job.source == "link" and refusal_of_link(job, limits) or nil
end

local function conclude(job, refusal)
  if refusal and not job.was_put_off then
    local word = string.match(refusal, "^%S*")
    crawl.tally((job.source == "push" and "unadmitted:" or "skipped:") .. word, 1)
  end
  if refusal and refusal ~= "duplicate" then
    unstored.add(job.site, job.entry, refusal)
  end
  if admission.on_decided[job.source] then
    admission.on_decided[job.source](job, refusal)
  end
  return refusal
end

local function count_for_site(job, count)
  if share.counts_pages() and not job.is_repeat then
    hashes.add(keys.site_pages, job.site, count)
  end
end

local function note_root(root)
  root_count = root_count or redis.call("SCARD", keys.roots)
  if root_count + #roots < MOST_ROOTS and not roots[root] then
    roots[#roots + 1], roots[root] = root, true
  end
end

local function note_retry(job)
  local s, name = site.get(job.site), entry.origin(job.entry)
  local o = origin.get(s, name)
  if o.down_until or o.is_given_up then
    origin.change(s, name).down_until = nil
    outage.forget(s, name)
  end
  wall.forget(s, name)
  if job.tallies and string.find(job.tallies, "error:missing_field", 1, true) then
    lists.clear(keys.lacking .. job.site) -- A login would fetch these pages a second time.
  end
  if job.tallies and (not job.was_missed or missing.take_back(job.site)) then
    crawl.uncount(job.tallies)
  end
end

local function queue(job)
  if job.is_cancelled then
    return frontier.fail_cancelled(job.site, job.entry)
  end
  local s = site.get(job.site)
  local overflowed = s.overflow
  if job.was_good and site.waiting(s) < 2 then
    witness.offer(s, job.entry)
  end
  if job.was_good and job.source == "round" then
    checks.offer(s, job.entry)
  end
  if job.source == "hop" or job.not_before > call.now then
    frontier.push_at(job.not_before, job.site, job.entry, job.priority, job.source == "hop")
  else
    frontier.add(job.site, job.entry, job.priority)
  end
  if job.source == "push" and s.overflow == overflowed then
    unstored.add(job.site, job.entry)
  end
end

local function accept(job)
  if job.root then
    note_root(job.root)
  end
  if job.source == "retry" then
    note_retry(job)
  end
  if job.fingerprint then
    capped.remove(job.fingerprint)
  end
  queue(job)
  if job.is_repeat then
    crawl.admit_again()
  else
    crawl.move(nil, "waiting")
  end
  conclude(job)
end

-- A site that was set aside in an earlier round still has that round's jobs. They are for the pages
-- that the last round has not fetched, and must not be queued twice.
local function is_left_over(job)
  local number, aside_in = crawl.state.round.number, site.get(job.site).aside_in
  return aside_in and aside_in < number and (job.last_round or 0) > 0
    and job.last_round < number - 1
end

-- Returns why the job was turned away, in which case it is not marked as seen, and the store will
-- remember it. Returns nil if it was admitted, or if that has yet to be decided elsewhere.
function admission.admit(job)
  if not cluster.owns(job.site) then
    return cluster.pass_on(job)
  elseif job.source == "round" and is_left_over(job) then
    return "duplicate"
  end
  -- Where the crawl has cookies, a caller gets another page than the crawl would, so the crawl has
  -- still to fetch that URL itself.
  if job.is_callers and jar.lines(entry.host(job.entry, job.site)) ~= "" then
    job.fingerprint = nil
  end
  local is_duplicate = job.once and (not job.fingerprint or seen.has(job.fingerprint))
  local refusal = is_duplicate and "duplicate" or refusal_of(job, crawl.limits)
  if is_duplicate then
    traps.note_repeat(job)
  end
  if refusal then
    return conclude(job, refusal)
  end
  job.is_marked = job.fingerprint and seen.add(job.fingerprint, job.once)
  count_for_site(job, 1)
  if job.is_repeat or not cluster.ask_for_page(job) then
    accept(job)
  end
end

-- Acts on the answer to cluster.ask_for_page().
function admission.follow_page_answer(job, is_allowed)
  if is_allowed then
    return accept(job)
  end
  count_for_site(job, -1)
  if job.is_marked then
    seen.remove(job.fingerprint)
  end
  conclude(job, "max_pages")
end

-- Puts off the site's next entry, `text`, if it has turned out to be junk, as if it had never been
-- admitted. Returns whether the queue has changed.
function admission.take_back(s, text, priority)
  local reason, detail = traps.judge_again(s, text)
  if reason == nil then
    return false
  end
  frontier.pop(s, priority, 1)
  if not reason then
    frontier.push(s.name, detail, priority, true)
    return true
  end
  local job, limits = { source = "link", site = s.name, entry = text }, crawl.limits
  if share.counts_pages() and (cluster.pages_admitted() == limits.max_pages
    or pages_of(s.name) == limits.max_host_pages) then
    cluster.send_to_hub("offer_again", "") -- A cap has room for another link now.
  end
  seen.remove(detail)
  count_for_site(job, -1)
  crawl.move("waiting", nil)
  conclude(job, reason)
  return true
end

local link_job = { source = "link", once = true, not_before = 0 }

function admission.admit_link(link)
  link_job.fingerprint, link_job.site = link.fingerprint, link.site
  link_job.entry, link_job.path, link_job.priority = link.entry, link.path, 0
  if link.doubt or link_job.has_doubt then
    traps.hear_doubt(link_job, link.doubt)
  end
  if admission.admit(link_job) == "max_host_pages" and not full_sites[link.site] then
    full_sites[#full_sites + 1], full_sites[link.site] = link.site, true
  end
end

-- A parser takes a site for full once one page has offered it max-host-pages links. It is wrong if
-- those were not counted, as when they came before the limit was set.
function admission.check_full(step)
  if pages_of(step.site) < crawl.limits.max_host_pages then
    cluster.send_to_hub("offer_again", "")
  end
end

-- What a parser must know of the links that were turned away.
function admission.links_reply()
  return calls.reply.links({ full_sites = full_sites })
end

call.on_commit(function()
  call.write_many("SADD", keys.roots, roots)
end)

return admission
