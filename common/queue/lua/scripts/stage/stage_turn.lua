-- A parser's or an updater's turn: finishes the jobs that it has worked on, and claims its next
-- batch. A parser's new jobs have been stored just before, in the same transaction.
--
-- Args     then steps
-- Keeps    a job is in exactly one stage's ledger, and the counts balance. Its links are admitted
--          before it leaves the parsers. Its dead entry, result and reply are each pushed once, as
--          it becomes done.
-- Replay   safe: links are seen by then, and a job that is gone from the ledger is passed over
local calls = require("calls")
local args = require("args")
local crawl = require("crawl")
local capacity = require("capacity")
local worker = require("worker")
local meter = require("meter")
local stage = require("stage")
local rest = require("rest")
local user_lists = require("user_lists")
local admission = require("admission")
local redirects = require("redirects")
local login = require("login")
local missing = require("missing")
local exchange = require("exchange")
local walks = require("walks")
local suspicion = require("suspicion")
local traps = require("traps")
local gains = require("gains")
local rendering = require("rendering")
local resources = require("resources")

-- `turn` has the script's arguments, `me`, how many jobs it has `finished`, and whether those of
-- its step `stored` were still its own, as `is_fresh`.
local steps = { link = admission.admit_link, full = admission.check_full,
  evidence = suspicion.note_evidence, study = traps.study, compared = gains.note }

-- Returns the pages that follow a step, unless they have been finished before.
local function finish(turn, count, bytes)
  local pages, me = args.columns("page", count), turn.me
  if stage.finish(me, pages, bytes) then
    turn.finished = turn.finished + count
    return pages
  elseif me.alone and me.claim[1] == pages.lease_id[1] then
    stage.discard(turn.worker .. ":" .. me.claim[1]) -- Another worker was quicker.
  end
end

function steps.parsed(step, turn)
  local pages = finish(turn, step.count, step.bytes)
  if pages then
    stage.hand("parsing", "update", pages.lease_id, pages.next, step.next_bytes, not step.is_urgent)
  end
end

function steps.redirected(step, turn)
  local pages, hop = finish(turn, 1, step.bytes), args.read("job")
  if pages then
    redirects.admit(hop, pages.lease_id[1], pages.next[1], not step.is_urgent)
  end
end

function steps.suspect(step, turn)
  local entry = stage.withdraw(turn.me, step.lease_id)
  if entry and step.capture then
    entry = stage.keep_capture(entry, turn.worker .. ":" .. step.lease_id, step.capture)
  end
  if entry then
    suspicion.note_suspect(step, entry)
  end
end

function steps.render(step, turn)
  rendering.add(step, turn.me)
end

function steps.tally(step)
  crawl.tally(step.name, step.count)
end

function steps.abandon(step, turn)
  stage.abandon(turn.stage, step.lease_id, step.cause, step.detail)
end

function steps.refetch(step, turn)
  stage.refetch(turn.stage, stage.withdraw(turn.me, step.lease_id), step)
end

function steps.exchanged(step, turn)
  exchange.finish(turn.worker, turn.me, step)
end

function steps.stored(step, turn)
  local pages = finish(turn, step.count, step.bytes)
  turn.is_fresh = pages ~= nil
  if pages then
    stage.discard_captures(pages.next)
    crawl.move("updating", "done", step.count)
  end
end

for name, note in pairs({
  dead = function(step) user_lists.add_dead(step.json) end,
  result = function(step)
    for json in string.gmatch(step.lines, "[^\n]+") do
      user_lists.result(json)
    end
  end,
  reply = function(step) user_lists.reply(step.key, step.json) end,
  answered = resources.answer,
  complete = function(step) login.note_complete(step.site) end,
  missing = login.note_missing,
  missed = function(step) missing.add(step.site, step.detail) end,
  recent = function(step) meter.note_recent(step.kind, step.json) end,
  login = function(step) login.end_login(step.failure) end,
}) do
  steps[name] = function(step, turn)
    if turn.is_fresh then
      note(step)
    end
  end
end

local function wake_blocked_fetchers(state)
  local fetchers = 0
  for _ in pairs(state.blocked_fetchers) do
    fetchers = fetchers + 1
  end
  if fetchers > 0 and capacity.backlog_room() > 0 then
    state.blocked_fetchers = {}
    crawl.wake(fetchers)
  end
end

-- The retired worker's new jobs came with this call, and nothing else would remove them.
local function refuse_retired(turn)
  while args.remain() do
    local name = args.text()
    local step = args.read(name)
    local count = name == "redirected" and 1 or step.count
    if name == "parsed" or name == "redirected" or name == "stored" then
      for _, lease_id in ipairs(args.columns("page", count).lease_id) do
        stage.discard(turn.worker .. ":" .. lease_id)
      end
      args.read(name == "redirected" and "job")
    end
    for _ = 1, name == "exchanged" and count or 0 do
      args.read("refill")
    end
  end
  return redis.error_reply(worker.RETIRED)
end

local function run(turn)
  local state, backlog_before = crawl.state, crawl.state.backlog
  turn.me, turn.finished = worker.find(turn.worker), 0
  if not turn.me then
    return refuse_retired(turn)
  end
  args.dispatch(steps, turn)
  suspicion.review_touched()
  if state.backlog < backlog_before then
    wake_blocked_fetchers(state)
  end
  local reply = { version = state.version, links = admission.links_reply(),
    warnings = login.notices, is_watching = state.watched, render_kinds = gains.reply(),
    may_overtake = state.has_several_parsers }
  if turn.most > 0 then
    reply.rest_ms = rest.after(turn.stage, turn.finished)
    reply.kind, reply.entries = stage.claim(turn.me, reply.rest_ms and 0 or turn.most, turn.popped)
    reply.exchange = turn.stage == "update" and exchange.begin(turn.worker, turn.me)
  end
  walks.check_pipeline()
  worker.put(turn.worker, turn.me)
  return calls.reply.stage_turn(reply)
end

return { run = run }
