-- Failures that are held back, until it is known whether the page or its origin is at fault. A held
-- job counts as waiting. It goes on as having failed if the origin then answers, and as never
-- having been tried if it does not.
--
-- A stored format: a held failure is packed by these names.
--
--   entry, priority  of the job before the attempt
--   serial           the last lease id at the time; only a later lease can clear the doubt
--   is_unreached     it had no answer, or only that of a gateway
--   retry, retry_at  its entry for the next attempt
--   delivery         or else, for the parsers: its `lease_id`, `entry`, `bytes` and `job` name
--
-- An origin's `held` counts its own, and a site's those of all its origins.
local crawl = require("crawl")
local origin_list = require("origin_list")
local frontier = require("frontier")
local stage = require("stage")

local held = origin_list.new("held", "held")
local doubt = { all = held.all }

function doubt.hold(s, name, failure)
  failure.serial = crawl.state.serial
  held.add(s, name, failure)
  crawl.move("fetching", "waiting")
end

-- Lets the failures stand that came before the lease `lease_id`.
function doubt.believe(s, name, lease_id)
  for _, failure in ipairs(doubt.all(s, name)) do
    local delivery = failure.delivery
    if failure.serial >= lease_id then
      return
    elseif delivery then
      stage.hand("waiting", "parse", { delivery.lease_id }, { delivery.entry }, delivery.bytes)
    else
      frontier.push_at(failure.retry_at, s.name, failure.retry, failure.priority, true)
    end
    held.drop(s, name, 1)
  end
end

-- Returns the held jobs to the head of the queue, with the attempts that they had before.
function doubt.refund(s, name)
  local all = doubt.all(s, name)
  for i = #all, 1, -1 do
    frontier.push(s.name, all[i].entry, all[i].priority, true)
    if all[i].delivery then
      stage.discard(all[i].delivery.job, true)
    end
  end
  held.drop(s, name, #all)
end

return doubt
