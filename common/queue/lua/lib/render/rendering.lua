-- The stage `render`. A parser passes it a page as that was fetched, and gets it back with its DOM.
-- Meanwhile the page counts as parsing, and keeps its lease id.
--
-- Its pages are outside the backlog, or they would keep the fetchers from delivering the very
-- resources that they wait for. What bounds them is that a site's ordinary jobs wait while it has
-- as many pages here as it has connections, and that all sites' do while the stage is full.
--
-- A stored format. A site's `rendering` and the state's count the pages here, and the state's
-- `render_backlog` has their bytes. A stage entry gains a `render` with its site and kind.
local call = require("call")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local capacity = require("capacity")
local site = require("site")
local stage = require("stage")
local gains = require("gains")

local MOST_PAGES = 10000
local FULL_WAIT_MS = 1000
local MOST_PASSED_BACK = 64 -- in one call

local rendering = {}

local function note_of(entry)
  return cjson.decode(string.match(entry, ',"render":(.*)}$'))
end

local function count(site_name, change)
  local s, state = site.get(site_name), crawl.state
  s.rendering, state.rendering = (s.rendering or 0) + change, (state.rendering or 0) + change
  s.rendering = s.rendering > 0 and s.rendering or nil
  state.rendering = state.rendering > 0 and state.rendering or nil
  s.awaits_probe = nil
end

function stage.on_leave.render(entry)
  count(note_of(entry).site, -1)
end

-- A job's id may come back to a stage while a claim from its earlier time there still has it.
local function drop_from_claim(me, lease_id)
  for i, each in ipairs(me.claim or {}) do
    if each == lease_id then
      return table.remove(me.claim, i)
    end
  end
end

-- Takes a page out of its worker's ledger and claim. Returns its entry, unless it is gone.
function rendering.withdraw(me, lease_id)
  drop_from_claim(me, lease_id)
  return stage.withdraw(me, lease_id)
end

-- `step` is a parser's step `render`.
function rendering.add(step, me)
  local listed = hashes.get(keys.ledger .. "parse", step.lease_id)
  if listed and not string.find(listed, ',"past_render":true', 1, true) then
    local entry = string.sub(rendering.withdraw(me, step.lease_id), 1, -2) .. ',"render":'
      .. cjson.encode({ site = step.site, kind = not step.is_sample and step.kind or nil }) .. "}"
    stage.hand("parsing", "render", { step.lease_id }, { entry }, stage.bytes_of(entry))
    count(step.site, 1)
  end
  if step.kind then
    gains.tell(step.kind)
  end
end

-- Gives the parsers a page that has left the ledger. `entry` has no `render`.
function rendering.pass_on(lease_id, entry)
  entry = string.sub(entry, 1, -2) .. ',"past_render":true}'
  stage.hand("parsing", "parse", { lease_id }, { entry }, stage.bytes_of(entry))
end

-- Adds up to `most` pages, 0 or 1, to a renderer's claim, and returns as stage.claim() does. A page
-- whose kind has meanwhile proved to gain nothing goes straight back to the parsers.
function rendering.claim(me, most, popped)
  local held, kind, entries = me.claim or {}, nil, nil
  for _ = 1, MOST_PASSED_BACK do
    kind, entries = stage.claim(me, most, popped)
    local lease_id = me.claim[1]
    local page_kind = lease_id and note_of(entries[1]).kind
    if not (page_kind and gains.is_plain(page_kind)) then
      break
    end
    local entry = rendering.withdraw(me, lease_id)
    rendering.pass_on(lease_id, (string.gsub(entry, ',"render":.*}$', "}")))
    kind, entries, popped = "jobs", nil, nil
  end
  -- A crash counts against a page only if the renderer had no other.
  me.alone, me.is_queued = me.alone and me.claim[1] and not held[1] or nil, nil
  held[#held + 1] = me.claim[1]
  me.claim = held
  return kind, entries
end

-- Has the site's next ordinary job wait, and returns true, if the renderers are behind.
function rendering.holds_back(s)
  local state = crawl.state
  if (s.rendering or 0) >= site.settings(s.name).connections then
    s.awaits_probe = true
  elseif state.rendering >= MOST_PAGES or state.render_backlog >= capacity.backlog_cap() then
    s.retry_at = call.now + FULL_WAIT_MS
  else
    return false
  end
  return true
end

return rendering
