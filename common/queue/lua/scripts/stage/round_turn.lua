-- An updater's work on the store for the crawl as a whole: it reports a piece, and is told what
-- there is to do next. First the store gets any new settings, then come the walks, and then the
-- round's phases.
--
-- Keeps    a cursor moves only with the admission of all before it; `every` starts a round once
-- Replay   safe: work for a cursor that has moved on is passed over
local calls = require("calls")
local args = require("args")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local capacity = require("capacity")
local worker = require("worker")
local round = require("round")
local share = require("share")
local admission = require("admission")
local walks = require("walks")
local restore = require("restore")

local SURVEYED_AT_ONCE, FED_AT_ONCE, LISTED_AT_ONCE = 50000, 5000, 1000
local NEXT_PHASE = { beginning = "surveying", surveying = "feeding", feeding = "running" }

-- The context of a step is the walk or the round.
local steps = { restore = restore.apply, known = restore.note_known }

-- A store can outlive its Redis, and then knows the round's number better.
function steps.renumber(step)
  round.renumber(step.number)
end

function steps.surveyed(step)
  round.note_surveyed(step.site, step.pages,
    step.response_us .. " " .. step.crawl_delay .. " " .. step.address)
end

function steps.fed(_, current)
  local job, cancelled = args.read("job"), current.cancelled or {}
  if not cancelled[job.site] and not cancelled["*"] then
    admission.admit(job)
  end
  if current == crawl.state.round then
    round.note_fed(job.site)
    current.pending = math.max(current.pending - 1, 0)
  end
end

local function enter(phase)
  crawl.state.round.phase, crawl.state.round.cursor = phase, 0
  if phase == "running" then
    round.end_feeding()
  elseif not phase then
    hashes.clear(keys.surveyed)
  end
  crawl.announce()
end

-- Returns the walk or the round that is to be worked on, and its phase.
local function find_task()
  local current = crawl.state.round
  if restore.is_save_due() then
    return current, "saving"
  end
  local task = walks.first() or current
  return task, task.phase
end

local function complete(task, phase)
  if phase == "saving" then
    restore.note_saved()
  elseif task == crawl.state.round then
    enter(NEXT_PHASE[phase])
  else
    walks.remove(phase, task.filter)
  end
  if phase == "pages" then
    cluster.send_to_hub("round_reopened")
  elseif phase == "seen" then
    restore.finish()
  end
end

local function take_work(work)
  local task, phase = find_task()
  if work.version ~= crawl.state.version or work.phase ~= phase or work.began ~= (task.began or 0)
    or work.filter ~= (task.filter or "") or work.cursor ~= (task.cursor or 0) then
    return false
  end
  task.cursor = work.next_cursor
  args.dispatch(steps, task)
  share.publish()
  if work.is_complete then
    complete(task, phase)
  end
  return true
end

local function count_wanted(task, phase)
  if task == crawl.state.round then
    return phase == "surveying" and SURVEYED_AT_ONCE
      or phase == "feeding" and math.min(round.room(), FED_AT_ONCE) or 0
  end
  return math.min(select(2, capacity.frontier_room()), FED_AT_ONCE)
end

local function reply(was_taken)
  local state, task, phase = crawl.state, find_task()
  local most = count_wanted(task, phase)
  return calls.reply.round_turn({
    version = state.version,
    number = state.round.number,
    phase = phase,
    cursor = task.cursor,
    began = task.began,
    filter = task.filter,
    is_listed = task.is_listed,
    most = most,
    listed = task.is_listed and most > 0 and redis.call("LRANGE", keys.round_list,
      task.cursor, task.cursor + math.min(most, LISTED_AT_ONCE) - 1),
    last_event = crawl.last_event(),
    was_taken = was_taken,
    created = state.created,
    is_saved = state.saved,
  })
end

local function advance()
  local state = crawl.state
  if state.share_hits and round.is_all_settled() and share.widen() then
    walks.add("links", "")
  end
  round.start_if_due()
  local current = state.round
  local is_walking = current.phase == "surveying" or current.phase == "feeding"
  if is_walking and (current.cancelled or {})["*"] then
    enter("running")
  end
  if current.phase == "running" and round.is_all_done() then
    current.phase = "closing"
  end
end

local function run(turn)
  worker.get(turn.worker)
  local was_taken = args.remain() and take_work(args.read("round_work"))
  if crawl.state.saved then
    advance()
  end
  return function() return reply(was_taken) end
end

return { run = run }
