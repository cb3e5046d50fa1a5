-- Which kinds of page a browser adds nothing to, for `render auto`. parser/render/chooser.h names
-- the kinds. A kind's name less its last word is that of its family, which bounds the cost of a
-- site whose every page is of a new kind.
--
-- A stored format: the table `gains` has for each kind and family how many more of its pages must
-- gain nothing before the rest are left as they were sent.
local call = require("call")
local recent = require("recent")

local FIRST_OF_KIND, FIRST_OF_FAMILY, PAGES_AFTER_GAIN = 3, 16, 32

local left = recent.new("gains", 20000)
local gains = {}
local told

call.on_begin(function()
  told = nil
end)

local function family_of(kind)
  return string.match(kind, "^(.*) ") or kind
end

local function is_spent(name)
  return tonumber(left.get(name)) == 0
end

function gains.is_plain(kind)
  return is_spent(kind) or is_spent(family_of(kind))
end

-- Has the parser told what is known of the kind.
function gains.tell(kind)
  told = told or {}
  for _, name in ipairs({ kind, family_of(kind) }) do
    told[name] = (is_spent(name) and "-" or "+") .. name .. "\n"
  end
end

local function count(name, first, has_gained)
  local before = tonumber(left.get(name)) or first
  left.set(name, has_gained and PAGES_AFTER_GAIN or math.max(before - 1, 0))
end

-- `step` is a step `compared`. Samples of a plain kind leave the family's pages to its other kinds.
function gains.note(step)
  if step.has_gained or not is_spent(step.kind) then
    count(family_of(step.kind), FIRST_OF_FAMILY, step.has_gained)
  end
  count(step.kind, FIRST_OF_KIND, step.has_gained)
  gains.tell(step.kind)
end

-- The `render_kinds` of a reply `stage_turn`.
function gains.reply()
  local lines = {}
  for _, line in pairs(told or lines) do
    lines[#lines + 1] = line
  end
  return told and table.concat(lines)
end

return gains
