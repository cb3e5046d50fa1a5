-- A renderer's turn: finishes a page, or adds one to its claim. A rendered page's new job and
-- capture have been stored just before, in the same transaction.
--
-- Args     then steps
-- Keeps    a job is in exactly one stage's ledger, and the counts balance
-- Replay   safe: a page that is gone from the ledger is passed over
local calls = require("calls")
local args = require("args")
local crawl = require("crawl")
local worker = require("worker")
local jar = require("jar")
local stage = require("stage")
local rendering = require("rendering")

local steps = {}

local function finish(turn, lease_id)
  local entry = turn.me and rendering.withdraw(turn.me, lease_id)
  if entry then
    stage.discard_entry(entry)
  end
  return entry
end

function steps.rendered(step, turn)
  if finish(turn, step.lease_id) then
    rendering.pass_on(step.lease_id, step.entry)
  else
    stage.discard(turn.worker .. ":" .. step.lease_id, true)
  end
end

function steps.cookie(step)
  jar.put(step)
end

function steps.abandon(step)
  stage.abandon("render", step.lease_id, step.cause, step.detail)
end

function steps.refetch(step, turn)
  stage.refetch("render", turn.me and rendering.withdraw(turn.me, step.lease_id), step)
end

local function run(turn)
  turn.me = worker.find(turn.worker)
  args.dispatch(steps, turn)
  if not turn.me then
    return redis.error_reply(worker.RETIRED)
  end
  local reply = { version = crawl.state.version }
  if turn.most > 0 or turn.popped then
    reply.kind, reply.entries = rendering.claim(turn.me, turn.most, turn.popped)
  end
  worker.put(turn.worker, turn.me)
  return calls.reply.stage_turn(reply)
end

return { run = run }
