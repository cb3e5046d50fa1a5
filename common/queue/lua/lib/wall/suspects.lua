-- The answers that parsers have held back, because they may be a wall's. A suspect has left the
-- parsers' ledger, and counts as waiting. Its job and its capture stay in Redis.
--
-- A stored format: a suspect is packed by these names.
--
--   entry, priority      of its job, to be fetched again
--   stage_entry          to be parsed again
--   sign, detail, level  see suspicion.lua
--   was_doubted          its job has been fetched again before
--   may_be_stray         it would cost a good row its content, so it takes a second answer
--   lease, at            its lease id, and when it was held
--   serial               the last lease id at that time; only a later lease can clear it
--
-- An origin's `suspects` counts its own, and a site's those of all its origins.
local call = require("call")
local crawl = require("crawl")
local origin = require("origin")
local origin_list = require("origin_list")
local frontier = require("frontier")
local stage = require("stage")

local held = origin_list.new("suspected", "suspects")

-- The numbers are the verdicts of common/queue/stage/stage_entry.h.
local suspects = { BELIEVED = 1, ACCEPTED = 2, all = held.all }

function suspects.hold(s, name, suspect)
  suspect.serial, suspect.at = crawl.state.serial, call.now
  held.add(s, name, suspect)
end

-- Makes `kept` the origin's suspects. The caller passes on or refunds each of the others.
function suspects.keep(s, name, kept)
  local before = origin.get(s, name).suspects or 0
  if #kept < before then
    held.drop(s, name, before)
    for _, suspect in ipairs(kept) do
      held.add(s, name, suspect)
    end
  end
end

-- Gives a suspect back to the parsers. It gets a new lease id, so that a parser which repeats its
-- call about the old one changes nothing.
function suspects.pass_on(suspect, verdict)
  local id = string.format("%d", crawl.next_serial())
  local text = string.gsub(suspect.stage_entry, '"seq":%d+', '"seq":' .. id, 1)
  text = string.sub(text, 1, -2) .. ',"verdict":' .. verdict .. "}"
  stage.hand("waiting", "parse", { id }, { text }, stage.bytes_of(text))
end

-- Drops a suspect's answer, and puts its job at the head of its queue.
function suspects.refund(s, suspect)
  stage.discard_entry(suspect.stage_entry)
  frontier.push(s.name, suspect.entry, suspect.priority, true)
end

function suspects.refund_all(s, name)
  local all = suspects.all(s, name)
  for i = #all, 1, -1 do
    suspects.refund(s, all[i])
  end
  suspects.keep(s, name, {})
end

return suspects
