-- Gives a site less while its answers fail or are far slower than usual. Pure.
--
-- A stored format: a site has these fields for it.
--
--   slowdown   how many times its pace has been halved
--   trend      rises with each bad answer, and falls with each good one
--   slowed_at  the last lease id before the pace changed; earlier requests say nothing of the new
--   usual_us   its usual time to the first byte
local BAD_TO_SLOW, GOOD_TO_RECOVER = 4, 3
local SLOW_US, SLOW_TIMES = 1000000, 4
local LEARNING, LEARNING_WHEN_SLOW = 1 / 10, 1 / 256
local MOST_TIMES = 8 -- the site's own gap
local LEAST_BACKOFFS, MOST_BACKOFFS = 1 / 32, 2 -- the range for a site that has no gap of its own

local strain = {}

local function delay_at(slowdown, pace, gap)
  return math.min(math.max(gap, pace.backoff * LEAST_BACKOFFS) * 2 ^ slowdown,
    math.max(gap * MOST_TIMES, pace.backoff * MOST_BACKOFFS))
end

-- Returns the connections and the delay of a site that has a slowdown. `gap` is the least time
-- between requests that its settings and its robots.txt ask for.
function strain.apply(s, pace, gap)
  return math.ceil(pace.connections / 2 ^ s.slowdown), delay_at(s.slowdown, pace, gap)
end

-- Returns whether a lease's result is a bad answer, or nil if it says nothing of the site.
function strain.judge(s, result)
  local us = result.first_byte_us
  if us == 0 then
    return result.failed or nil
  end
  local usual = s.usual_us or us
  local is_slow = us > SLOW_US and us > usual * SLOW_TIMES
  usual = usual + (us - usual) * (is_slow and LEARNING_WHEN_SLOW or LEARNING)
  s.usual_us = usual - usual % 1
  return is_slow or result.failed
end

-- Counts an answer. `serial` is the newest lease id. Returns 1 if the site is now slowed further,
-- -1 if less, and otherwise nil.
function strain.note(s, pace, gap, is_bad, lease_id, serial)
  if lease_id <= (s.slowed_at or 0) then
    return nil
  end
  local level, trend = s.slowdown or 0, (s.trend or 0) + (is_bad and 1 or -1)
  local can_slow = level == 0 or delay_at(level + 1, pace, gap) > delay_at(level, pace, gap)
  local change = trend >= BAD_TO_SLOW and can_slow and 1 or trend <= -GOOD_TO_RECOVER and -1 or nil
  if change then
    s.slowdown, s.slowed_at = level + change > 0 and level + change or nil, serial
  end
  s.trend = not change and trend ~= 0 and trend < BAD_TO_SLOW and trend or nil
  return change
end

return strain
