-- A limit: slots, and a clock that spaces requests. Pure: the caller supplies the time.
--
-- A pace says how much a limit allows: `connections` at once, `delay` ms after any request starts
-- or ends, and `interval` ms from one start to the next.
--
-- A stored format: any table with these fields is a limit.
--
--   busy       slots taken
--   unwritten  the lease whose request must be written before another may start
--   last       when a request last started or ended
--   paced_at   the time that the interval allotted to the last request
local RATE_SLACK_MS = 20 -- lateness that the next request makes up for, so that a rate is met

local limit = { NEVER = 1e15, RATE_SLACK_MS = RATE_SLACK_MS }

function limit.free_slots(l, pace)
  return l.unwritten and 0 or pace.connections - l.busy
end

-- When the clock next allows a request. `since` counts as a request too.
function limit.opens_at(l, pace, since)
  local last = l.last or 0
  local paced_at = l.paced_at or last
  local by_delay = (last > since and last or since) + pace.delay
  local by_interval = (paced_at > since and paced_at or since) + pace.interval
  return by_delay > by_interval and by_delay or by_interval
end

-- Whether the next request must wait until this one is written, because a slow connect would
-- otherwise shorten the gap between them.
function limit.needs_write(pace)
  return pace.delay > 0 or pace.interval >= RATE_SLACK_MS
end

function limit.take(l, pace, lease_id, now)
  l.busy = l.busy + 1
  if pace.interval > 0 then
    local planned = (l.paced_at or 0) + pace.interval
    l.paced_at = now - planned <= RATE_SLACK_MS and planned or now
  end
  if limit.needs_write(pace) then
    l.unwritten = lease_id
  end
end

local function note_request(l, at)
  if at > (l.last or 0) then
    l.last = at
  end
end

function limit.mark_written(l, lease_id, at)
  if l.unwritten == lease_id then
    l.unwritten = nil
    note_request(l, at)
    if l.paced_at and at - l.paced_at > RATE_SLACK_MS then
      l.paced_at = at
    end
  end
end

-- Gives a slot back. A request that was never `tried` costs no time.
function limit.release(l, pace, lease_id, tried, at)
  l.busy = l.busy - 1
  if tried then
    if l.unwritten then
      limit.mark_written(l, lease_id, at)
    end
    note_request(l, at)
  elseif l.unwritten == lease_id then
    l.unwritten = nil
    l.paced_at = l.paced_at and l.paced_at - pace.interval
  end
end

return limit
