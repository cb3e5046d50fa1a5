-- The origins that have suspects or a wall, and the timer that has each looked at again.
--
-- A timer is a frontier entry that is never sent. It waits for its site as a request would, so that
-- nothing is decided during a pause.
--
-- A stored format. A site's `watched` has those origins, and the state's counts them. An origin's
-- `timer` is its member of keys.later.
local call = require("call")
local sorted = require("sorted")
local keys = require("keys")
local crawl = require("crawl")
local origin = require("origin")
local entry = require("entry")
local frontier = require("frontier")

local watch = {}

local function set_watched(s, name, is_watched)
  local watched = s.watched or {}
  local count = (crawl.state.watched or 0) + (is_watched and 1 or 0) - (watched[name] and 1 or 0)
  watched[name] = is_watched or nil
  s.watched, crawl.state.watched = next(watched) and watched, count > 0 and count or nil
end

local function cancel(o)
  if o.timer then
    sorted.set(keys.later, o.timer, false)
  end
  o.timer = nil
end

-- Has the origin looked at again at the time `at`.
function watch.until_time(s, name, at)
  local o = origin.change(s, name)
  cancel(o)
  o.timer = frontier.push_at(math.max(at, call.now + 1), s.name, entry.timer(name),
    frontier.PROBE_PRIORITY)
  set_watched(s, name, true)
end

function watch.stop(s, name)
  cancel(origin.change(s, name))
  set_watched(s, name, false)
end

return watch
