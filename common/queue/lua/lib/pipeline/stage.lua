-- The hand-off to the stages.
--
-- Scripts move only a job's stage entry, which common/queue/stage/stage_entry.h describes. The
-- daemons store and read the job itself, with its record, under the name that the entry gives.
--
-- An entry stays in its stage's ledger until it is finished. It is also in one of three places: the
-- stage's list, a worker's claim, or the list of lease ids to deliver again. Only between a BLPOP
-- and the claim that follows is it in none, and stage.audit() finds the jobs that were lost there.
local call = require("call")
local records = require("records")
local lists = require("lists")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local capacity = require("capacity")
local frontier = require("frontier")
local stages = require("stages")
local rest = require("rest")
local user_lists = require("user_lists")

local BATCH_BYTES = 8 * 1024 * 1024
local FATAL_CRASHES = 3 -- the next worker fails the job without handling it
local MOST_CRASHES = 6 -- failing the job killed workers too, so the script ends it by itself

-- `on_leave` has, for a stage whose jobs leave one at a time, a function that is given each entry.
local stage = { on_leave = {} }
local discarded

call.on_begin(function()
  discarded = {}
end)

local function lease_id_of(entry)
  return string.match(entry, '^{"v":%d+,"seq":(%d+),')
end

function stage.bytes_of(entry)
  return tonumber(string.match(entry, '"bytes":(%d+)'))
end

-- Deletes the stage job of that name and, with `has_capture`, the capture of the same name.
function stage.discard(name, has_capture)
  discarded[#discarded + 1] = keys.job .. name
  discarded[#discarded + 1] = has_capture and keys.capture .. name or nil
end

local function discard_all(prefix, names)
  local all, count = discarded, #discarded
  for i = 1, #names do
    if names[i] ~= "" then
      count = count + 1
      all[count] = prefix .. names[i]
    end
  end
end

function stage.discard_captures(names)
  discard_all(keys.capture, names)
end

local function add_bytes(name, bytes)
  local field = stages[name].backlog
  crawl.state[field] = (crawl.state[field] or 0) + bytes
end

-- Queues jobs for the stage `name`, and moves them there from the count `from`. The ledger knows
-- each by the id of the lease that fetched it. `bytes` are those of all. With `may_wait` they do
-- not end the stage's rest.
function stage.hand(from, name, lease_ids, entries, bytes, may_wait)
  user_lists.check(keys[name])
  hashes.add_all(keys.ledger .. name, lease_ids, entries)
  lists.push_all(keys[name], entries)
  add_bytes(name, bytes)
  crawl.move(from, stages[name].count, #lease_ids)
  rest.note_jobs(name, not may_wait)
end

local function remove(name, lease_ids, job_names, bytes, was_alone)
  if was_alone then
    hashes.set(keys.ledger .. name, lease_ids[1], false)
    hashes.set(keys.crashes .. name, lease_ids[1], false)
  else
    hashes.remove_all(keys.ledger .. name, lease_ids)
  end
  discard_all(keys.job, job_names)
  add_bytes(name, -bytes)
end

local function remove_one(name, lease_id, entry)
  remove(name, { lease_id }, {}, stage.bytes_of(entry), true)
  if stage.on_leave[name] then
    stage.on_leave[name](entry)
  end
end

-- Removes `pages`, the columns of some arguments `page`, from the ledger. Returns false if they
-- have been finished before. The first shows that for all: only a job that is delivered again can
-- be in two claims, and it comes alone.
function stage.finish(me, pages, bytes)
  if not hashes.get(keys.ledger .. me.role, pages.lease_id[1]) then
    return false
  end
  remove(me.role, pages.lease_id, pages.job_name, bytes, me.alone)
  for _, lines in ipairs(pages.tallies) do
    crawl.tally_each(lines)
  end
  return true
end

-- Takes a job out of a worker's ledger, and keeps what is stored of it. Returns its entry, or nil
-- if it has been finished before. The caller moves it to another count.
function stage.withdraw(me, lease_id)
  local entry = hashes.get(keys.ledger .. me.role, lease_id)
  if entry then
    remove_one(me.role, lease_id, entry)
  end
  return entry or nil
end

-- Deletes the stage job and the capture of an entry that is in no ledger.
function stage.discard_entry(entry)
  stage.discard(string.match(entry, '"job":"([^"]+)"'))
  stage.discard_captures({ string.match(entry, '"capture":"([^"]+)"') })
end

-- Stores the bytes of an entry's capture under `name`. Returns the entry with that name.
function stage.keep_capture(entry, name, bytes)
  call.write("SET", keys.capture .. name, bytes)
  return (string.gsub(entry, '"capture":"[^"]+"', '"capture":"' .. name .. '"', 1))
end

-- Puts the job of a step `refetch` back in the frontier. `entry` is what withdrawing it gave.
function stage.refetch(name, entry, step)
  if entry then
    stage.discard_entry(entry)
    crawl.move(stages[name].count, "waiting")
    frontier.push(step.site, step.entry, step.priority, true)
  end
end

-- Ends a job that no worker can handle.
function stage.abandon(name, lease_id, cause, detail)
  local entry = hashes.get(keys.ledger .. name, lease_id)
  if entry then
    local job_name = string.match(entry, '"job":"([^"]+)"')
    remove_one(name, lease_id, entry)
    stage.discard_entry(entry)
    user_lists.add_dead_text(redis.call("GET", keys.job .. job_name) or entry, cause, detail)
    crawl.tally("error:" .. cause, 1)
    crawl.move(stages[name].count, "done")
  end
end

local function room_of(name, most, popped)
  local counts, backlog, own = crawl.counts, crawl.state.backlog, stages[name]
  if own.next and (capacity.is_overfull()
    or (counts[stages[own.next].count] > 0 and backlog > 2 * capacity.backlog_cap())) then
    return 0
  end
  local mean = backlog / math.max(capacity.backlog_jobs(), 1)
  local room = math.min(most, math.ceil(BATCH_BYTES / math.max(mean, 1)))
  return own.has_results and math.min(room, user_lists.results_room() + popped) or room
end

local function claim_again(me, lease_id)
  local name = me.role
  lease_id = lease_id or lists.pop(keys.again .. name, 1)[1]
  while lease_id do
    local entry = hashes.get(keys.ledger .. name, lease_id)
    local crashes = tonumber(hashes.get(keys.crashes .. name, lease_id)) or 0
    if entry and crashes >= MOST_CRASHES then
      stage.abandon(name, lease_id, "crashed", "every worker that took it died")
    elseif entry then
      me.claim, me.alone, me.is_queued = { lease_id }, true, true
      return crashes >= FATAL_CRASHES and "fatal" or "again", { entry }
    end
    lease_id = lists.pop(keys.again .. name, 1)[1]
  end
end

-- Whether an audit has had the entry delivered again since a BLPOP took it.
local function is_overtaken(name, entry)
  local lease_id = lease_id_of(entry)
  return lease_id and (hashes.get(keys.crashes .. name, lease_id)
    or not hashes.get(keys.ledger .. name, lease_id))
end

local function claim_fresh(me, first, room)
  local key, claim, entries, count = keys[me.role], me.claim, {}, 0
  local popped = lists.pop(key, room)
  if #popped < room and (first or popped[1]) then
    rest.note_emptied(me.role)
  end
  popped[0] = first
  for i = first and 0 or 1, #popped do
    local lease_id = lease_id_of(popped[i])
    if lease_id then
      count = count + 1
      claim[count], entries[count] = lease_id, popped[i]
    else
      user_lists.add_dead_text(popped[i], "invalid_job", key .. " is not for pushing to")
    end
  end
  return "jobs", entries
end

-- Claims a worker's next batch; `first` is what its BLPOP gave, if anything. A job that is
-- delivered again comes alone. Returns the `kind` and the `entries` of the reply `stage_turn`.
function stage.claim(me, most, first)
  local name = me.role
  user_lists.check(keys[name])
  user_lists.check(stages[name].has_results and keys.dead)
  local room = room_of(name, most, first and 1 or 0)
  local is_again = first and string.find(first, "^%d+$")
  me.claim, me.alone, me.is_queued = {}, nil, nil
  first = (is_again or (first and not is_overtaken(name, first))) and first or nil
  if room <= 0 then
    local lease_id = first and (is_again and first or lease_id_of(first))
    if first then
      lists.push_front(lease_id and keys.again .. name or keys[name], lease_id or first)
    end
    return "full"
  elseif first and not is_again then
    return claim_fresh(me, first, room - 1)
  end
  local kind, entries = claim_again(me, first)
  if kind then
    return kind, entries
  end
  return claim_fresh(me, nil, room)
end

-- Delivers a retired worker's claim again. A crash counts against a job only if the worker was
-- handling that job alone.
function stage.reclaim(id, gone, died)
  local name = gone.role
  for _, lease_id in ipairs(gone.claim or {}) do
    if hashes.get(keys.ledger .. name, lease_id) then
      lists.push(keys.again .. name, lease_id)
      stage.discard(id .. ":" .. lease_id) -- what the worker may have made of the job
      if died and gone.alone and not gone.is_queued and not gone.stalled then
        hashes.add(keys.crashes .. name, lease_id, 1)
      end
    end
  end
end

local function find_missing(name, claimed)
  local again, missing, known = keys.again .. name, {}, {}
  local listed = not user_lists.problem_with(keys[name]) and lists.length(keys[name])
  if not listed
    or redis.call("HLEN", keys.ledger .. name) <= listed + lists.length(again) + #claimed then
    return missing
  end
  for _, list in ipairs({ claimed, lists.peek(again, lists.length(again)) }) do
    for _, lease_id in ipairs(list) do
      known[lease_id] = true
    end
  end
  for _, entry in ipairs(lists.peek(keys[name], listed)) do
    known[lease_id_of(entry) or ""] = true
  end
  for _, lease_id in ipairs(redis.call("HKEYS", keys.ledger .. name)) do
    missing[lease_id] = not known[lease_id] or nil
  end
  return missing
end

-- Delivers again the jobs that two audits in a row have found in a ledger and nowhere else.
function stage.audit(workers)
  for name in pairs(stages) do
    local claimed = {}
    for _, each in pairs(workers) do
      for _, lease_id in ipairs(each.role == name and each.claim or {}) do
        claimed[#claimed + 1] = lease_id
      end
    end
    local missing = find_missing(name, claimed)
    for lease_id in pairs(records.get(keys.audit .. name) or {}) do
      if missing[lease_id] then
        missing[lease_id] = nil
        hashes.add(keys.crashes .. name, lease_id, 0)
        lists.push(keys.again .. name, lease_id)
      end
    end
    records.put(keys.audit .. name, missing)
  end
end

call.on_commit(function()
  call.write_many("DEL", nil, discarded)
end)

return stage
